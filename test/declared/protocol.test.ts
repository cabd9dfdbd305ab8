import { existsSync, readFileSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/package.js';
import { lacks } from '../support/capabilities.js';
import { createDeclaredBench } from './bench.js';

const FAKE = join(PACKAGE_ROOT, 'fixtures/fake-clis/acp-agent.mjs');
const entry = (name, more = '', ...args) =>
  `[agents.${name}]\ncommand = ${JSON.stringify([process.execPath, FAKE, name, ...args])}\n${more}\n`;

test('without the sandbox, a declared agent is never started', async () => {
  const bench = await createDeclaredBench();
  const mark = join(bench.outside, 'started');
  const script = bench.write(
    '../agent.mjs',
    `#!/usr/bin/env node\n(await import('fs')).writeFileSync(${JSON.stringify(mark)}, '')`,
    0o755,
  );
  bench.write(bench.env.AGENT_CONFIG, `[agents.qwen]\ncommand = [${JSON.stringify(script)}]`);
  const hub = await bench.start({ AGENT_SANDBOX: 'off', PATH: bench.systemPath });
  for (const mode of ['read_only', 'workspace_write'])
    expect((await hub.run({ mode })).error).toMatchObject({
      code: 'sandbox_unavailable',
      message: expect.stringContaining("runs only inside the hub's sandbox, but AGENT_SANDBOX is off"),
    });
  expect(await hub.call('agent_health')).toMatchObject({ qwenInstalled: true });
  expect(existsSync(mark)).toBe(false);
});

describe.skipIf(lacks('bubblewrap'))('a fake ACP agent', () => {
  test('ends truthfully whatever it does, and gets no file written by the hub', async () => {
    const bench = await createDeclaredBench();
    const asked = join(bench.repo, 'asked.txt');
    const entries = [...['exits', 'lingers', 'dies', 'newer'].map((name) => entry(name)), entry('asks', '', asked)];
    bench.write(bench.env.AGENT_CONFIG, entries.join(''));
    const { run } = await bench.start();

    for (const agent of ['exits', 'lingers'])
      expect(await run({ agent })).toMatchObject({ ok: true, finalMessage: 'Answer.' });
    expect(await run({ agent: 'dies' })).toMatchObject({ error: { code: 'nonzero_exit' }, finalMessage: 'Answer.' });
    expect((await run({ agent: 'newer' })).error.message).toContain('speaks version 2 of ACP');
    expect((await run({ agent: 'exits', session_id: 's' })).error.message).toBe('exits cannot continue a session.');
    expect((await run({ agent: 'exits', model: 'm' })).error.message).toContain('cannot use the model "m"');
    expect((await run({ agent: 'exits', effort: 'high' })).warnings).toEqual([expect.stringContaining('left out')]);
    expect([(await run({ agent: 'asks' })).finalMessage, existsSync(asked)]).toEqual(['-32601', false]);
    expect(bench.leftovers()).toEqual([]);
  });

  test('is refused a state folder that opens too much, and config that a link keeps from being hidden', async () => {
    const bench = await createDeclaredBench();
    const wide = ['~', '~/.config', bench.root, join(bench.repo, 'sub'), '~/linked/new'];
    symlinkSync(bench.repo, join(bench.home, 'linked'));
    const own = 'state = ["~/.own"]\nprotect = ["~/.own/a.json", "~/.own/hooks/", "~/.own/odd"]\nhide = [".own"]';
    const entries = wide.map((path, index) => entry(`wide${index}`, `state = [${JSON.stringify(path)}]`));
    bench.write(bench.env.AGENT_CONFIG, entries.join('') + entry('own', own));
    const { run } = await bench.start();
    for (const index of wide.keys())
      expect((await run({ agent: `wide${index}` })).error.message).toContain(`agents.wide${index}.state names`);
    expect(bench.git('status', '--short', '--untracked-files=all')).toBe('');

    const link = join(bench.repo, '.own');
    for (const target of ['/proc/self/cwd/planted', '.', bench.outside]) {
      symlinkSync(target, link);
      expect((await run({ agent: 'own' })).error.message).toContain('cannot be hidden');
      unlinkSync(link);
    }
    symlinkSync('a.txt', link);
    expect(await run({ agent: 'own' })).toMatchObject({
      ok: true,
      warnings: [expect.stringContaining('odd does not')],
    });
    expect(readFileSync(join(bench.home, '.own/a.json'), 'utf8')).toBe('{}');
    expect(existsSync(join(bench.home, '.own/hooks/'))).toBe(true);
  });
});
