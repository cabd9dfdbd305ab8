import { appendFileSync, cpSync, existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/package.js';
import { has } from '../support/capabilities.js';
import { createFakeBench, eventually, fakePrompt, strayStep, WRITE } from '../support/fake.js';
import { escaped } from '../support/shell.js';
import { createWorkbench } from '../support/workbench.js';
import { done, JOB, resultOf, startHubBy } from './rig.js';

const UPGRADES = {
  'dist is deleted': (root) => rmSync(join(root, 'dist'), { recursive: true }),
  'each file is overwritten': (root) => {
    for (const name of readdirSync(join(root, 'dist'))) writeFileSync(join(root, 'dist', name), 'process.exit(9);');
  },
  'the package is swapped': (root) => {
    renameSync(root, `${root}-retired`);
    install(root);
    appendFileSync(join(root, 'dist/worker.js'), '// another build');
    rmSync(`${root}-retired`, { recursive: true });
  },
};
const RESTART = { ok: false, error: { code: 'restart_needed', hint: expect.stringContaining('Restart') } };

function install(root) {
  for (const name of ['dist', 'package.json']) cpSync(join(PACKAGE_ROOT, name), join(root, name), { recursive: true });
}

async function startInstalled(bench, context, env = {}) {
  const root = join(bench.outside, 'package');
  install(root);
  return { root, hub: await startHubBy([process.execPath, join(root, 'dist/index.js')], bench, context, env) };
}

describe('an upgrade on disk', () => {
  test.concurrent.for(Object.keys(UPGRADES))('costs a run and a job nothing when %s', async (upgrade, context) => {
    const bench = await createFakeBench({}, context);
    const { root, hub } = await startInstalled(bench, context);
    const [gate, jobGate] = [bench.gate(), bench.gate('job')];
    const running = hub.run([...gate.steps, done]);
    const job = await hub.run([...jobGate.steps, done], JOB);
    await gate.reached();
    UPGRADES[upgrade](root);
    gate.open();
    jobGate.open();

    expect(await running).toMatchObject({ ok: true, finalMessage: 'Done.', runId: expect.any(String) });
    expect(await resultOf(hub, job.runId, 60)).toMatchObject({ ok: true, finalMessage: 'Done.' });
    expect(await hub.run([done])).toMatchObject(RESTART);
    expect(await hub.run([done], JOB)).toMatchObject(RESTART);
    expect(await hub.call('opencode_run', { cwd: bench.repo, prompt: 'hi' })).toMatchObject(RESTART);
    expect((await hub.callRaw('delegate', { mode: 'plan', input: 'hi' })).content[0].text).toContain('restart_needed');
  });

  test.concurrent.for([
    ['agent_compare', { prompt: 'hi', agents: ['codex', 'claude'], parallel: false }],
    ['agent_review', { agents: ['codex'] }],
    ['second_opinion', { prompt: 'hi', models: ['codex'] }],
  ])('costs %s of the real CLIs nothing', async ([tool, args], context) => {
    const bench = await createWorkbench(context);
    const { root, hub } = await startInstalled(bench, context);
    bench.write('a.txt', 'beta\n');
    bench.model.play(() => {
      rmSync(join(root, 'dist'), { recursive: true, force: true });
      return { text: JSON.stringify({ verdict: 'approve', summary: 'Paid for.', findings: [] }) };
    });
    const { content, isError } = await hub.callRaw(tool, { cwd: bench.repo, ...args });
    expect(isError).toBeFalsy();
    expect(content[0].text).toContain('Paid for.');
    expect(content[0].text).not.toMatch(/restart_needed|internal_error/);
  });

  test.concurrent(
    'makes a tool whose code is gone ask for a restart, but the same build again does not',
    async (context) => {
      const bench = await createFakeBench({}, context);
      const { root, hub } = await startInstalled(bench, context);
      rmSync(root, { recursive: true });
      expect(await hub.call('advisor_health')).toMatchObject(RESTART);
      install(root);
      expect((await hub.call('codex_run', { cwd: bench.repo, prompt: fakePrompt(done) })).ok).toBe(true);
    },
  );

  test.concurrent.for(['dist is deleted', 'each file is overwritten'])(
    'leaves the watchdog working when %s',
    async (upgrade, context) => {
      const bench = await createFakeBench({}, context);
      const { root, hub } = await startInstalled(bench, context);
      const gate = bench.gate();
      const running = hub.run([strayStep(join(bench.outside, 'log')), ...gate.steps], WRITE).catch(() => undefined);
      await gate.reached();
      UPGRADES[upgrade](root);
      process.kill(hub.pid, 'SIGKILL');
      await running;
      await eventually(() => bench.leftovers(bench.hub.pid), 30_000).toEqual([]);
      expect([...readdirSync(bench.tmp), ...readdirSync(join(bench.stateDir, 'locks'))]).toEqual([]);
    },
  );

  test.concurrent('leaves a watchdog working that starts only afterwards', async (context) => {
    const bench = await createWorkbench(context);
    const root = join(bench.outside, 'package');
    install(root);
    cpSync(join(PACKAGE_ROOT, 'src'), join(root, 'src'), { recursive: true });
    const leftover = bench.write(join(bench.outside, 'leftover'), '');
    const script = `
      import { rmSync } from 'node:fs';
      import { ownBuild } from '${pathToFileURL(root)}/src/process/installed-build.ts';
      import { watchOver } from '${pathToFileURL(root)}/src/process/watchdog.ts';
      ownBuild();
      rmSync('${escaped(root)}/dist', { recursive: true });
      watchOver({ paths: ['${escaped(leftover)}'] });
      setTimeout(() => process.kill(process.pid, 'SIGKILL'), 2000);`;
    const owner = await execa(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
      reject: false,
    });
    expect([owner.signal ?? owner.exitCode, owner.stderr]).toEqual([has.signals ? 'SIGKILL' : 1, '']);
    await eventually(() => existsSync(leftover), 30_000).toBe(false);
  });
});
