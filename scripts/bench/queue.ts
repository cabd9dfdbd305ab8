import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readClaims } from '../../src/policy/claims.js';
import { MAX_WAITING_JOBS } from '../../src/policy/job-slots.js';
import { FAKE_CODEX, fakePrompt } from '../support/fake-cli.js';
import type { Stage } from '../support/stage.js';
import { succeed, timed, withHub, type Row } from './measure.js';

const HOLDERS = 4;
const LIMIT_CORES = 0.1;
/** V8 collects a new process's garbage about 8 s after its start, which is not a cost of waiting. */
const SETTLE_MS = 15_000;
const WATCH_MS = 20_000;
/** /proc counts CPU time in hundredths of a second. */
const TICK_MS = 10;

export function queue(stage: Stage): Promise<Row[]> {
  const env = { AGENT_CODEX_BIN: FAKE_CODEX, AGENT_SANDBOX: 'off', AGENT_MAX_JOBS: String(HOLDERS) };
  return withHub(stage, env, async (hub) => {
    const job = { cwd: stage.repo, prompt: fakePrompt({ sleep: 600_000 }), background: true };
    const runIds: unknown[] = [];
    try {
      while (runIds.length < HOLDERS + MAX_WAITING_JOBS) runIds.push((await succeed(hub, 'codex_run', job)).runId);
      const waiting = readClaims(join(stage.stateDir, 'job-slots')).slice(HOLDERS);
      if (waiting.length !== MAX_WAITING_JOBS) throw new Error(`${waiting.length} jobs are waiting.`);
      const usedMs = (): number => waiting.reduce((sum, { owner }) => sum + cpuMilliseconds(owner.pid), 0);

      await sleep(SETTLE_MS);
      const beforeMs = usedMs();
      const elapsedMs = await timed(() => sleep(WATCH_MS));
      const cores = (usedMs() - beforeMs) / elapsedMs;
      const measure = `CPU of ${MAX_WAITING_JOBS} waiting jobs, in all`;
      return [
        { measure, result: `${cores.toFixed(3)} cores`, target: `${LIMIT_CORES} cores`, met: cores <= LIMIT_CORES },
      ];
    } finally {
      await Promise.all(runIds.reverse().map((runId) => hub.call('agent_cancel', { run_id: runId })));
    }
  });
}

/** User and system time of a process, and of the children that it has collected. */
function cpuMilliseconds(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const times = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 15);
  return times.reduce((sum, ticks) => sum + Number(ticks), 0) * TICK_MS;
}
