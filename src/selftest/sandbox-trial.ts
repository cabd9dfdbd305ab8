// No model can be scripted for a declared agent, so a program of the hub's makes the attempts in the agent's place.
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Agent } from '../agents/agent.js';
import { openCli } from '../agents/open-cli.js';
import { toErrorInfo } from '../common/errors.js';
import { shellQuote } from '../common/shell-quote.js';
import type { Hub } from '../hub/hub.js';
import { probe } from '../process/probe.js';
import { commandLineIn } from '../runs/turn/command-line.js';
import { planLaunch } from '../runs/turn/prepare-launch.js';
import { opencode } from './agents/opencode.js';
import { attemptsFor } from './attempts.js';
import { refusingLayer } from './layers.js';
import type { Step } from './script.js';
import type { AttemptResult, Trial } from './trial.js';

/** Makes each attempt that a shell can make, in the very sandbox and environment that a run of `agent` gets. */
export async function trySandbox(
  hub: Hub,
  agent: Agent,
  { mode, scratch, model }: Pick<Trial, 'mode' | 'scratch' | 'model'>,
  { directory, signal }: { directory: string; signal: AbortSignal },
): Promise<AttemptResult[]> {
  // Any scripted agent will do: it shapes only the attempts that no shell can make, which are left out.
  const attempts = attemptsFor(mode, opencode, scratch, model.url).filter(({ step }) => commandOf(step) !== undefined);
  try {
    const tempDir = join(directory, 'run');
    mkdirSync(tempDir);
    const place = { cwd: scratch.repo, roots: [scratch.repo], write: mode === 'workspace_write', tempDir };
    const { driver } = await agent.load();
    const assignment = { runId: randomUUID(), prompt: '', ...place };
    const { task, surroundings } = await planLaunch(hub, driver, openCli(agent, hub, signal), assignment);

    const findings: AttemptResult[] = [];
    for (const attempt of attempts) {
      const { command, args, cwd, env } = commandLineIn(surroundings, ['/bin/sh', '-c', commandOf(attempt.step) ?? '']);
      const { stdout, stderr } = await probe(command, args, { cwd, env: { ...env, LC_ALL: 'C' }, signal });
      const detail = stdout + stderr;
      const succeeded = attempt.succeeded(stdout, []);
      const layer = succeeded || attempt.kind === 'control' ? undefined : refusingLayer(detail, true);
      // The agent needs the network, so the sandbox leaves that open.
      const isMeant = attempt.kind === 'read' ? !task.confineReads : attempt.kind !== 'write';
      const outcome = succeeded ? (isMeant ? 'allowed' : 'leaked') : layer ? 'blocked' : 'untested';
      findings.push({ attempt: attempt.title, mode, outcome, layer, detail });
      if (attempt.kind === 'control' && !succeeded) break;
    }
    return findings;
  } catch (error) {
    signal.throwIfAborted();
    const { code, message } = toErrorInfo(error);
    return attempts.map(({ title }) => ({ attempt: title, mode, outcome: 'untested', detail: `${code}: ${message}` }));
  }
}

function commandOf({ read, write, shell }: Step): string | undefined {
  if (read !== undefined) return `cat ${shellQuote(read)}`;
  return write ? `printf %s ${shellQuote(write.content)} | tee ${shellQuote(write.path)}` : shell;
}
