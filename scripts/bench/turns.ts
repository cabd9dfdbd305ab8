import type { JsonObject } from '../../src/common/json.js';
import type { HubClient } from '../support/hub-client.js';
import type { Stage } from '../support/stage.js';
import {
  INSTANT_CODEX,
  interleave,
  limitRow,
  median,
  partRow,
  ratioRow,
  runByHand,
  succeed,
  timed,
  withHub,
  type Row,
} from './measure.js';

function call(stage: Stage, hub: HubClient, tool: string, args: JsonObject = {}): () => Promise<number> {
  return () => timed(() => succeed(hub, tool, { cwd: stage.repo, prompt: 'hi', ...args }));
}

function byHand(stage: Stage, command: string, ...args: string[]): () => Promise<number> {
  return () => timed(() => runByHand(stage, command, args));
}

export async function codex(stage: Stage): Promise<Row[]> {
  const turns = { free: [] as number[], confined: [] as number[] };
  const turn = (hub: HubClient, durations: number[]) => (): Promise<number> =>
    timed(async () => {
      const { durationMs } = await succeed(hub, 'codex_run', { cwd: stage.repo, prompt: 'hi' });
      durations.push(Number(durationMs));
    });
  const { hand, free, confined } = await withHub(stage, { AGENT_CONFINE_READS: 'false' }, (freeHub) =>
    withHub(stage, {}, (confinedHub) =>
      interleave(21, {
        hand: byHand(stage, 'codex', 'exec', '--json', '-s', 'read-only', '-'),
        free: turn(freeHub, turns.free),
        confined: turn(confinedHub, turns.confined),
      }),
    ),
  );
  return [
    ratioRow('A trivial Codex turn with `AGENT_CONFINE_READS=false`, over `codex exec` by hand', free, hand, 1),
    partRow('… of which `codex exec`', median(turns.free.slice(1))),
    ratioRow('A trivial Codex turn with reads confined, over the same', confined, hand, 1.6),
    partRow('… of which `codex exec`', median(turns.confined.slice(1))),
  ];
}

export async function opencode(stage: Stage): Promise<Row[]> {
  const { hand, through } = await withHub(stage, {}, (hub) =>
    interleave(9, {
      hand: byHand(stage, 'opencode', 'run', '--format', 'json'),
      through: call(stage, hub, 'opencode_run'),
    }),
  );
  return [ratioRow('A trivial OpenCode turn, over `opencode run` by hand', through, hand, 0.7)];
}

export async function overhead(stage: Stage): Promise<Row[]> {
  const env = { AGENT_CODEX_BIN: INSTANT_CODEX };
  const { turn, probe, through, unsandboxed } = await withHub(stage, env, (hub) =>
    withHub(stage, { ...env, AGENT_SANDBOX: 'off' }, (unsandboxedHub) =>
      interleave(101, {
        turn: byHand(stage, INSTANT_CODEX, 'exec'),
        probe: byHand(stage, INSTANT_CODEX, 'app-server'),
        through: call(stage, hub, 'codex_run'),
        unsandboxed: call(stage, unsandboxedHub, 'codex_run'),
      }),
    ),
  );
  return [
    limitRow("The hub's own time per call, with its record and clean-up", through - turn - probe, 15, 'ms'),
    partRow('… of which the sandbox', through - unsandboxed),
  ];
}

export async function comparison(stage: Stage): Promise<Row[]> {
  stage.model.play([{ text: 'Scripted answer.', delayMs: 5000 }]);
  const { both, alone } = await withHub(stage, {}, (hub) =>
    interleave(3, { both: call(stage, hub, 'agent_compare'), alone: call(stage, hub, 'opencode_run') }),
  );
  return [ratioRow('`agent_compare` over its slower agent alone, on a model that takes 5 s', both, alone, 1.1)];
}
