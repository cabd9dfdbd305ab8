import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { listDirectory } from '../../src/common/files.js';
import { asObject } from '../../src/common/json.js';
import { FAKE_CODEX, fakePrompt } from '../support/fake-cli.js';
import { OUTAGES, stageOutage, type Outage } from '../support/outages.js';
import { processesMentioning } from '../support/processes.js';
import { createStage, type Stage } from '../support/stage.js';
import { limitRow, timed, withHub, type Row } from './measure.js';

/** The time that a CLI has the machine to itself for its start. */
const STAGGER_MS = 5000;

/** The runs mostly wait, so they overlap. They start one after the other, so that none waits for a core. */
export function outages(): Promise<Row[]> {
  const outageMs = AGENT_NAMES.length * STAGGER_MS;
  return Promise.all(
    OUTAGES.map((outage, index) => sleep((OUTAGES.length - 1 - index) * outageMs).then(() => nameOutage(outage))),
  );
}

async function nameOutage({ name, script, code, withinSeconds }: Outage): Promise<Row> {
  const stage = await createStage();
  try {
    await stageOutage(stage, script);
    // Each agent gets a slot at once, or its time would include a wait in the queue.
    const times = await withHub(stage, { AGENT_MAX_CONCURRENCY: String(AGENT_NAMES.length) }, (hub) => {
      const fail = async (agent: string): Promise<void> => {
        const { error } = asObject(await hub.call('agent_run', { agent, cwd: stage.repo, prompt: 'hi' }));
        if (asObject(error).code !== code) throw new Error(`${agent} met ${name} with ${JSON.stringify(error)}`);
      };
      return Promise.all(
        AGENT_NAMES.map((agent, index) => sleep(index * STAGGER_MS).then(() => timed(() => fail(agent)))),
      );
    });
    const each = times.map((time, index) => `${AGENT_NAMES[index] ?? ''} ${(time / 1000).toFixed(1)} s`).join(', ');
    return { ...limitRow(`Until ${name} is named`, Math.max(...times) / 1000, withinSeconds, 's'), result: each };
  } finally {
    await stage.close();
  }
}

export async function cleanup(stage: Stage): Promise<Row[]> {
  const log = join(stage.root, 'log');
  const times: number[] = [];
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    await withHub(stage, { AGENT_CODEX_BIN: FAKE_CODEX, AGENT_SANDBOX: 'off' }, async (hub) => {
      rmSync(log, { force: true });
      const prompt = fakePrompt({ ignoreTerm: true }, { orphan: log }, { stubborn: { file: log } }, { sleep: 60_000 });
      hub.call('codex_run', { cwd: stage.repo, prompt }).catch(() => undefined);
      while (!existsSync(log)) await sleep(20);
      process.kill(hub.pid, signal);
      const untilClean = async (): Promise<void> => {
        while (processesMentioning(stage.root).length + listDirectory(stage.tmp).length > 0) await sleep(20);
      };
      times.push(await timed(untilClean));
    });
  }
  const measure = 'Until processes that ignore SIGTERM are gone, after SIGTERM or SIGKILL of the hub';
  return [limitRow(measure, Math.max(...times) / 1000, 8, 's')];
}
