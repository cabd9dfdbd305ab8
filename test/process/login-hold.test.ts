import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { listProcesses } from '../../src/process/process-table.js';
import { supervise } from '../../src/process/supervise.js';
import { findSandbox } from '../../src/process/sandbox/choose.js';
import { signalProcess } from '../../src/process/tree.js';
import { SUBSCRIPTIONS } from '../sign-in/rig/logins.js';
import { createTokenServer } from '../sign-in/rig/token-server.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

test.for(['cancel', 'SIGKILL'])('a CLI that never saves its expired login is still ended after %s', async (ending) => {
  const bench = await createFakeBench(shortened({ loginHold: 1000 }));
  const { loginFile, login } = SUBSCRIPTIONS.codex;
  bench.write(join(bench.home, loginFile), JSON.stringify(login(createTokenServer().issue(-60_000))));
  const [gate, cancel] = [bench.gate(), new AbortController()];
  const steps = [{ ignoreTerm: true }, { stubborn: { file: join(bench.outside, 'log') } }, ...gate.steps];
  const call = bench.run(steps, {}, { signal: cancel.signal }).catch(() => undefined);
  await gate.reached();
  if (ending === 'cancel') cancel.abort();
  else process.kill(bench.hub.pid, 'SIGKILL');
  await call;
  await eventually(() => bench.leftovers(bench.hub.pid), 30_000).toEqual([]);
});

describe.skipIf(lacks('bubblewrap'))('in the sandbox', () => {
  /** Starts a write run of a stand-in for Claude Code, which runs `script` in the repository. */
  async function startScript(script: string, durations = {}) {
    const bench = await createWorkbench();
    const text = `#!/bin/sh\ncase $1 in --help|--version) echo --safe-mode; exit;; esac\n${script}\n`;
    const AGENT_CLAUDE_BIN = bench.write(join(bench.outside, 'claude'), text, 0o755);
    const hub = await bench.startHub({ AGENT_CLAUDE_BIN, AGENT_ALLOW_WRITE: 'true', ...shortened(durations) });
    const cancel = new AbortController();
    const args = { agent: 'claude', prompt: 'Work', cwd: bench.repo, ...WRITE };
    const result = hub.call('agent_run', args, { signal: cancel.signal }).catch(() => undefined);
    await eventually(() => existsSync(join(bench.repo, 'started'))).toBe(true);
    expect(processesMentioning(bench.root).join('\n')).toContain('bwrap');
    const allGone = () => eventually(() => processesMentioning(bench.root, [hub.pid]), 30_000).toEqual([]);
    return { ...bench, hub, cancel, allGone, result };
  }

  test.for(['cancel', 'SIGKILL'])('a CLI has time to save its state after %s', async (ending) => {
    const script = `save() { trap '' TERM; sleep 0.3; echo saved > state; exit; }
trap save TERM; touch started; sleep 60 & wait`;
    const { hub, cancel, allGone, repo } = await startScript(script, { termGrace: 5000 });
    if (ending === 'cancel') cancel.abort();
    else process.kill(hub.pid, 'SIGKILL');
    await allGone();
    expect(readFileSync(join(repo, 'state'), 'utf8')).toBe('saved\n');
  });

  test.for(['TERM', 'KILL'])('a CLI that SIG%s ended is reported so', async (name) => {
    const { result, write } = await startScript(
      `touch started; until test -e go; do sleep 0.1; done; kill -${name} $$`,
    );
    write('go', '');
    expect(await result).toMatchObject({ ok: false, exitCode: null, signal: `SIG${name}` });
  });

  test('nothing is left when the watchdog is killed with the hub', async () => {
    const script = "trap '' TERM; setsid sleep 60 & touch started; sleep 60";
    const { hub, allGone } = await startScript(script, { loginHold: 0, termGrace: 0 });
    const watchdogs = (await listProcesses())!.filter(
      ({ pid, parent }) => parent === hub.pid && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('watchdog'),
    );
    expect(watchdogs).toHaveLength(1);
    for (const { pid } of [...watchdogs, hub]) signalProcess(pid, 'SIGKILL');
    await allGone();
  });

  test('a CLI gets variables of any name, and its exit code comes back', async () => {
    const { sandbox } = await findSandbox('auto', process.env);
    const access = { confineReads: false, readable: [], writable: [], protected: [], hidden: [] };
    const [command, ...args] = sandbox!.prefix(access, '/', '');
    const env = { 'my-key': 'a "b" $c', 'npm_config_@scope:registry': '-u', PLAIN: '1' };
    const lines: string[] = [];
    const collect = { onLine: (line: string) => lines.push(line) };
    const exit = await supervise({
      ...{ command, cwd: '/', env, input: '', marker: `test-${process.pid}` },
      args: [...args, process.execPath, '-p', 'process.exitCode = 7; JSON.stringify(process.env)'],
      ...{ signal: new AbortController().signal, stdout: collect, stderr: collect },
    });
    expect(exit.exitCode).toBe(7);
    expect(lines.map((line) => JSON.parse(line))).toEqual([
      { ...env, PWD: '/', LOCAL_AGENT_HUB_RUN: `test-${process.pid}` },
    ]);
  });
});
