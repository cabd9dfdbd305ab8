import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import { FAKE_CODEX, fakePrompt } from '../../scripts/support/fake-cli.js';
import { processesMentioning } from '../../scripts/support/processes.js';
import { has } from './capabilities.js';
import { shortened } from './durations.js';
import { createWorkbench } from './workbench.js';

export { FAKE_CODEX, fakePrompt };
export const WRITE = { mode: 'workspace_write' };

/**
 * The step that leaves a stubborn descendant in another session, with `file` in its arguments. It has lost its parent
 * where `ps` shows environments, since nothing else tells whose an orphan is.
 */
export const strayStep = (file: string) => (has.ps ? { orphan: file } : { stubborn: { file } });

/** A workbench whose Codex is the fake, with a hub that may write. */
export async function createFakeBench(env = {}, context?) {
  const bench = await createWorkbench(context);
  // The fake signals to the test through files outside the repository, which the hub's sandbox would refuse.
  Object.assign(
    bench.env,
    { AGENT_CODEX_BIN: FAKE_CODEX, AGENT_ALLOW_WRITE: 'true', AGENT_SANDBOX: 'off' },
    shortened(),
  );
  const startHub = async (more = {}) => {
    const hub = await bench.startHub({ ...env, ...more });
    const run = (steps, args = {}, options?) =>
      hub.call('codex_run', { cwd: bench.repo, prompt: fakePrompt(...steps), ...args }, options);
    return { ...hub, run };
  };
  const hub = await startHub();
  return {
    ...bench,
    hub,
    startHub,
    run: hub.run,
    /** Steps that stop the fake until `open` is called. `reached` resolves once it has got there. */
    gate(name = 'gate') {
      const [arrived, opened] = [join(bench.outside, `${name}-arrived`), join(bench.outside, `${name}-open`)];
      return {
        steps: [{ touch: arrived }, { waitFor: opened }],
        isReached: () => existsSync(arrived),
        reached: () => eventually(() => existsSync(arrived)).toBe(true),
        open: () => bench.write(opened, ''),
      };
    },
    leftovers: (...except) => processesMentioning(bench.root, except),
  };
}

/** Like `expect.poll`, which a concurrent test cannot use. */
export function eventually(read, timeout = 60_000) {
  const until = (matcher) => (expected) =>
    vi.waitFor(async () => expect(await read())[matcher](expected), { timeout, interval: 50 });
  const matchers = ['toBe', 'toEqual', 'toContain', 'toMatchObject', 'toBeGreaterThan'];
  return Object.fromEntries(matchers.map((matcher) => [matcher, until(matcher)]));
}
