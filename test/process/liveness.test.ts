import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { JobSlots } from '../../src/policy/job-slots.js';
import { lockDirectory } from '../../src/policy/write-lock.js';
import { livenessOf } from '../../src/process/liveness.js';
import { thisProcess } from '../../src/process/process-table.js';
import { readRecord } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, eventually, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { createFaults, done, JOB, resultOf } from './rig.js';

describe.skipIf(lacks('procFiles'))('an owner', () => {
  const self = thisProcess();
  const within = (scope) => ({ ...self, scope: { ...self.scope, ...scope } });

  test.for([
    ['that runs', self, 'alive'],
    ['that version 1.0.0 stored', { pid: self.pid, started: self.started }, 'alive'],
    ['whose machine was renamed', within({ host: 'renamed' }), 'alive'],
    ['whose pid was reused', { ...self, started: '1' }, 'dead'],
    ['from before a reboot', within({ boot: 'earlier', namespace: 'pid:[1]' }), 'dead'],
    ['whose start time could not be read', { ...self, started: '' }, 'unknown'],
    ['in another pid namespace', within({ namespace: 'pid:[1]' }), 'unknown'],
    ['on another machine', within({ host: 'other', boot: 'other' }), 'unknown'],
  ])('%s', async ([, owner, expected]) => expect(await livenessOf(owner)).toBe(expected));

  test('whose pid is free is dead, unless the pid belongs elsewhere', async () => {
    const child = execa('true');
    await child;
    expect(await livenessOf({ pid: child.pid, started: '' })).toBe('dead');
    expect(await livenessOf({ ...within({ namespace: 'pid:[1]' }), pid: child.pid })).toBe('unknown');
  });

  test.runIf(self.scope.namespace === 'pid:[4026531836]')(
    'in a container that is gone is dead, seen from the host',
    async () => {
      expect(await livenessOf({ ...within({ namespace: 'pid:[1]' }), started: '99999999999999' })).toBe('dead');
    },
  );

  test('is unknown while no file can be opened', async () => {
    const script = `
      import { openSync } from 'node:fs';
      import { livenessOf } from './src/process/liveness.js';
      import { thisProcess } from './src/process/process-table.js';
      const self = thisProcess();
      const before = await livenessOf(self);
      process.stdout.write('');
      try { for (;;) openSync('/dev/null'); } catch {}
      console.log(before, await livenessOf(self));`;
    const node = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', script];
    expect((await execa('sh', ['-c', 'ulimit -n 256; exec "$@"', 'sh', ...node])).stdout).toBe('alive unknown');
  });

  test('that is unknown keeps its lock and its job slot, and the refusal names the way out', async () => {
    const { stateDir, repo, write } = await createWorkbench();
    const owner = within({ host: 'other', boot: 'other' });
    const claim = JSON.stringify({ version: 1, runId: 'held', owner, subject: repo, turn: 1 });
    const slotRequest = { runId: 'next', signal: new AbortController().signal, timeoutMs: 500, onWait() {} };
    const attempts = [
      ['locks', 'write_lock_conflict', () => lockDirectory(stateDir, repo, 'next')],
      ['job-slots', 'queue_full', () => new JobSlots(stateDir, 1).acquire(slotRequest)],
    ] as const;
    for (const [folder, code, attempt] of attempts) {
      const file = write(join(stateDir, folder, 'held.json'), claim);
      await expect(attempt()).rejects.toMatchObject({ code, hint: expect.stringContaining(`delete ${file}`) });
      rmSync(file);
      (await attempt())();
    }
  });
});

describe.skipIf(lacks('ps'))('where ps lists the processes', () => {
  test.concurrent('a run that ends leaves no descendant in another session', async (context) => {
    const bench = await createFakeBench({}, context);
    const hub = await bench.startHub(createFaults(bench, { usesPs: true }).env);
    expect((await hub.run([{ orphan: bench.outside }, done])).ok).toBe(true);
    await eventually(() => bench.leftovers(bench.hub.pid, hub.pid), 10_000).toEqual([]);
  });

  test.concurrent.for(['fails', 'silent'])('a live job keeps all that it has when ps %s', async (how, context) => {
    const bench = await createFakeBench({}, context);
    const faults = createFaults(bench, { usesPs: true });
    const hub = await bench.startHub(faults.env);
    const gate = bench.gate();
    const { runId } = await hub.run([...gate.steps, done], { ...JOB, ...WRITE });
    await gate.reached();
    faults.breakPs(how);
    faults.moveClock(70);

    expect(await resultOf(hub, runId)).toMatchObject({
      status: 'running',
      activity: expect.stringContaining('cannot tell'),
    });
    expect((await hub.run([done], WRITE)).error).toMatchObject({
      code: 'write_lock_conflict',
      hint: expect.stringContaining('cannot tell'),
    });
    expect(existsSync(join(bench.tmp, `local-agent-hub-${runId}`))).toBe(true);
    gate.open();
    expect(await resultOf(hub, runId, 60)).toMatchObject({ ok: true, finalMessage: 'Done.' });
  });

  test.concurrent.for(['fails', 'silent', 'hangs'])(
    'a cancel ends the CLI and its group when ps %s',
    async (how, context) => {
      const bench = await createFakeBench({}, context);
      const faults = createFaults(bench, { usesPs: true });
      const hub = await bench.startHub({ ...faults.env, ...shortened({ psQuery: 2000 }) });
      const gate = bench.gate();
      const cancel = new AbortController();
      const steps = [{ ignoreTerm: true }, { shell: 'sleep 100 &' }, ...gate.steps];
      const call = hub.run(steps, {}, { signal: cancel.signal }).catch(() => undefined);
      await gate.reached();
      faults.breakPs(how);
      cancel.abort();
      await call;
      await eventually(() => bench.leftovers(bench.hub.pid, hub.pid), 40_000).toEqual([]);
    },
  );

  test.concurrent('a killed worker is found dead, and cleaned up after, although ps never worked', async (context) => {
    const bench = await createFakeBench({}, context);
    const faults = createFaults(bench, { usesPs: true });
    faults.breakPs('fails');
    const hub = await bench.startHub(faults.env);
    const gate = bench.gate();
    const { runId } = await hub.run(gate.steps, { ...JOB, ...WRITE });
    await gate.reached();
    process.kill(readRecord(bench.stateDir, runId).owner.pid, 'SIGKILL');
    expect((await resultOf(hub, runId, 60)).status).toBe('interrupted');
    await eventually(() => bench.leftovers(bench.hub.pid, hub.pid), 30_000).toEqual([]);
    expect(readdirSync(join(bench.stateDir, 'locks'))).toEqual([]);
  });

  test.concurrent('a cancel does not signal a silent owner that is unknown', async (context) => {
    const bench = await createFakeBench(shortened({ ownerGrace: 1000 }), context);
    const faults = createFaults(bench, { usesPs: true });
    const hub = await bench.startHub(faults.env);
    const gate = bench.gate();
    const { runId } = await hub.run(gate.steps, { ...JOB, ...WRITE });
    await gate.reached();
    const { pid } = readRecord(bench.stateDir, runId).owner;
    faults.breakPs('fails');
    process.kill(pid, 'SIGSTOP');
    const cancelled = await hub.call('agent_cancel', { run_id: runId });
    const locks = readdirSync(join(bench.stateDir, 'locks'));
    // It throws if the worker was killed.
    process.kill(pid, 'SIGCONT');
    expect(cancelled).toMatchObject({ status: 'cancelled', note: expect.stringContaining('cannot tell') });
    expect(locks).toEqual([`${runId}.json`]);
    await eventually(() => bench.leftovers(bench.hub.pid, hub.pid), 30_000).toEqual([]);
  });
});
