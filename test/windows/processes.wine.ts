import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { readJson, readText } from '../../src/common/files.js';
import { powerShellPlatform } from '../../src/process/platform/powershell.js';
import { mayExist } from '../../src/process/process-table.js';
import { shortened } from '../support/durations.js';
import { assertOk, createProfile, FAKE_CODEX, until, WRITE } from './profile.js';

const BROKEN = { POWERSHELL_BROKEN: '1' };

/** A profile whose Codex starts a detached child, and answers once its gate is open. */
async function createLingering(t, env = {}) {
  const profile = await createProfile(t);
  Object.assign(profile.env, { AGENT_CODEX_BIN: FAKE_CODEX }, env);
  const [pidsFile, gate] = ['pids.json', 'gate'].map((name) => join(profile.outside, name));
  const pids = async () => (await until(() => readJson(pidsFile)), readJson(pidsFile) as any);
  t.after(() => Object.values(readJson(pidsFile) ?? {}).forEach((pid) => mayExist(pid) && process.kill(pid)));
  return {
    ...profile,
    prompt: JSON.stringify({ pidsFile, gate }),
    pids,
    open: () => writeFileSync(gate, ''),
    survivors: async () => Object.entries(await pids()).flatMap(([name, pid]) => (mayExist(pid as number) ? name : [])),
  };
}

const killTree = (pid: number) => execFileSync('taskkill.exe', ['/T', '/F', '/PID', String(pid)], { stdio: 'ignore' });

for (const [title, env] of [
  ['With PowerShell', {}],
  ['Without PowerShell', BROKEN],
] as const) {
  describe(title, () => {
    test('a timeout ends the CLI and its child', async (t) => {
      const { prompt, startHub, survivors } = await createLingering(t, env);
      const result = await (await startHub()).run('codex', { prompt, timeout_seconds: 15 });
      assert.equal(result.error?.code, 'timeout');
      assert.deepEqual(await survivors(), []);
    });

    test("a job holds its lock and reads as running in another hub, whose cancel ends the job's processes", async (t) => {
      const { pids, prompt, startHub, survivors } = await createLingering(t, env);
      const [first, second] = [await startHub(), await startHub()];
      const { runId } = await first.run('codex', { ...WRITE, prompt, background: true });
      await pids();
      assert.equal((await second.call('agent_result', { run_id: runId })).status, 'running');
      assert.equal((await second.run('codex', { ...WRITE, prompt })).error?.code, 'write_lock_conflict');
      assert.equal((await second.call('agent_cancel', { run_id: runId })).status, 'cancelled');
      await until(async () => (await survivors()).length === 0, 10_000);
    });

    test('a CLI outlives a killed hub, and is ended with its child before the next writer starts', async (t) => {
      const { outside, pids, prompt, startHub, survivors } = await createLingering(t, env);
      const [doomed, next] = [await startHub(), await startHub()];
      doomed.run('codex', { ...WRITE, prompt }).catch(() => undefined);
      await pids();
      process.kill(doomed.pid);
      await until(() => !mayExist(doomed.pid));
      // With PowerShell the watchdog decides how long, and without it the keeper does.
      if (env === BROKEN) assert.deepEqual(await sleep(1000).then(survivors), ['cli', 'child']);

      const pidsFile = join(outside, 'next.json');
      const writing = next.run('codex', { ...WRITE, prompt: JSON.stringify({ pidsFile }) });
      await until(() => readJson(pidsFile));
      assert.deepEqual(await survivors(), []);
      assertOk(await writing);
    });

    test('a CLI that is refreshing its login when its hub is killed saves the new token, and is then ended', async (t) => {
      const { home, pids, prompt, startHub, survivors, write } = await createLingering(t, env);
      const login = (exp: number) => {
        const access_token = `a.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.c`;
        return JSON.stringify({ tokens: { access_token } });
      };
      const file = write(join(home, '.codex', 'auth.json'), login(1));
      const text = login(4e9);
      const hub = await startHub();
      const save = { file, text, afterPid: hub.pid };
      hub.run('codex', { prompt: JSON.stringify({ ...JSON.parse(prompt), save }) }).catch(() => undefined);
      await pids();
      process.kill(hub.pid);
      await until(async () => (await survivors()).length === 0);
      assert.equal(readText(file), text);
    });
  });
}

describe('Processes', () => {
  test('a finished run leaves no detached child, and its CLI had a console for its commands to share', async (t) => {
    const { env, open, prompt, startHub, survivors } = await createLingering(t);
    open();
    const result = await (await startHub()).run('codex', { prompt });
    assert.deepEqual(JSON.parse(result.finalMessage), { hasConsole: true });
    assert.deepEqual(await survivors(), []);

    const control = await execa(process.execPath, [FAKE_CODEX, 'exec'], { env, input: prompt, detached: true });
    assert.match(control.stdout, /hasConsole\\":false/);
    assert.deepEqual(await survivors(), ['child']);
  });

  test('a cancel ends the CLI and its child while PowerShell still hangs', async (t) => {
    const { outside, pids, prompt, repo, startHub, survivors, write } = await createLingering(t);
    const POWERSHELL_HANGS = join(outside, 'hangs');
    const hub = await startHub({ POWERSHELL_HANGS, ...shortened({ orphanGrace: 500 }) });
    const cancel = new AbortController();
    hub.callRaw('codex_run', { cwd: repo, prompt }, cancel).catch(() => undefined);
    await pids();
    write(POWERSHELL_HANGS, '');
    cancel.abort();
    await until(async () => readText(POWERSHELL_HANGS) && (await survivors()).length === 0);
    assert.ok(mayExist(parseInt(readText(POWERSHELL_HANGS))), 'the first query was waited out');
  });

  test('a job survives taskkill /T on its hub', async (t) => {
    const { open, pids, prompt, startHub } = await createLingering(t);
    const hub = await startHub();
    const { runId } = await hub.run('codex', { prompt, background: true });
    await pids();
    killTree(hub.pid);
    open();
    assertOk(await (await startHub()).call('agent_result', { run_id: runId, wait_seconds: 50 }));
  });

  test('the watchdog survives taskkill /T on its hub, and cleans up', async (t) => {
    const { pids, prompt, startHub, stateDir, survivors, tmp } = await createLingering(t);
    const hub = await startHub();
    hub.run('codex', { ...WRITE, prompt }).catch(() => undefined);
    await pids();
    const leftFiles = () => [...readdirSync(tmp), ...readdirSync(join(stateDir, 'locks'))];
    assert.equal(leftFiles().length, 2);
    killTree(hub.pid);
    await until(() => leftFiles().length === 0);
    assert.deepEqual(await survivors(), []);
  });

  test("the next reader ends a dead job's processes by its marker alone", async (t) => {
    const { pids, prompt, startHub, survivors } = await createLingering(t);
    const hub = await startHub();
    const { runId } = await hub.run('codex', { prompt, background: true });
    const { cli, child } = await pids();
    // The watchdog goes first, and then the worker, the keeper and the CLI: all that began after the hub but the child.
    const listing = await powerShellPlatform.list();
    const startOf = (pid: number) => listing.find((entry) => entry.pid === pid).startedAt;
    const parentOf = (pid: number) => listing.find((entry) => entry.pid === pid).parent;
    const [keeper, worker] = [parentOf(cli), parentOf(parentOf(cli))];
    const isOrphan = ({ parent }) => !listing.some(({ pid }) => pid === parent);
    const watchdogs = listing.filter((entry) => isOrphan(entry) && entry.startedAt > startOf(worker));
    for (const pid of [...watchdogs.map(({ pid }) => pid), worker, keeper]) if (mayExist(pid)) process.kill(pid);
    await until(() => !mayExist(cli));
    assert.ok(mayExist(child));

    assert.equal((await hub.call('agent_result', { run_id: runId })).status, 'interrupted');
    assert.deepEqual(await survivors(), []);
  });

  test('a short run starts PowerShell at most three times, and the next one twice', async (t) => {
    const { outside, startHub } = await createLingering(t);
    const POWERSHELL_LOG = join(outside, 'powershell.log');
    const hub = await startHub({ POWERSHELL_LOG });
    for (const most of [3, 2]) {
      assertOk(await hub.run('codex', { prompt: '{}' }));
      const starts = readText(POWERSHELL_LOG).length;
      t.diagnostic(`${starts} starts`);
      assert.ok(starts <= most, `${starts} starts`);
      writeFileSync(POWERSHELL_LOG, '');
    }
  });

  test('waiting for a job hardly starts PowerShell', async (t) => {
    const { open, outside, pids, prompt, startHub } = await createLingering(t);
    const { runId } = await (await startHub()).run('codex', { prompt, background: true });
    await pids();
    const POWERSHELL_LOG = join(outside, 'powershell.log');
    const waiter = await startHub({ POWERSHELL_LOG });
    assert.equal((await waiter.call('agent_result', { run_id: runId, wait_seconds: 5 })).status, 'running');
    t.diagnostic(`${readText(POWERSHELL_LOG).length} starts`);
    assert.match(readText(POWERSHELL_LOG), /^\.{1,2}$/);
    open();
    assertOk(await waiter.call('agent_result', { run_id: runId, wait_seconds: 50 }));
  });

  test('a record that a reader holds open as the run ends is still ended', async (t) => {
    const { open, pids, prompt, startHub, stateDir } = await createLingering(t);
    const hub = await startHub();
    const running = hub.run('codex', { prompt });
    await pids();
    const [runId] = readdirSync(join(stateDir, 'runs'));
    const record = join(stateDir, 'runs', runId, 'record.json');
    const status = () => (readJson(record) as any)?.status;
    const reader = openSync(record, 'r');
    open();
    assertOk(await running);
    assert.equal(status(), 'running', 'control: the reader keeps the file from being replaced');
    assert.equal((await hub.call('agent_result', { run_id: runId })).status, 'succeeded');
    closeSync(reader);
    await until(() => status() === 'succeeded');
  });
});
