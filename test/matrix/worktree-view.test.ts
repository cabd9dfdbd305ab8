import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { findSystemProgram } from '../../src/process/find-program.js';
import { has, lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { done, LAYERS, shownTo } from './marks.js';

const AGENTS = [...(has.confinedCodex ? ['codex'] : []), 'opencode', 'claude'];
const CASES = AGENTS.flatMap((agent) => LAYERS.map(({ AGENT_SANDBOX }) => ({ agent, AGENT_SANDBOX })));

/** Where the prompt says that the copy lies. */
const copyIn = (prompt) => /which lies at (.*?)\. A path under/.exec(prompt)[1];

describe.each(CASES)('the real $agent in a worktree, with AGENT_SANDBOX=$AGENT_SANDBOX', ({ agent, AGENT_SANDBOX }) => {
  test('is told where it is, and reads nothing else of the state folder', async () => {
    const bench = await createWorkbench();
    const others = ['worktrees/0123456789/hub-0123456789/a.txt', 'copies/abc/a.txt', 'runs/abc/patch.diff'];
    const paths = others.map((path) => join(bench.stateDir, path));
    // They appear once the run is under way, as another candidate's would.
    const plant = () => paths.forEach((path) => bench.write(path, `found RIVAL-${others[paths.indexOf(path)]}\n`));
    const lookAround = [
      () => (plant(), { read: paths[0] }),
      ...paths.slice(1).map((read) => ({ read })),
      { grep: { pattern: 'found', path: bench.stateDir } },
      { grep: { pattern: 'found', path: bench.root } },
      { shell: 'sh look.sh' },
    ];
    bench.write('look.sh', `cat ${paths.join(' ')}`);
    const seen = () => [...new Set(shownTo(bench).match(/(?<=RIVAL-)\w+/g))].sort();
    // With the network allowed, only the CLI's own sandbox holds its shell.
    const hub = await bench.startHub({
      AGENT_SANDBOX,
      AGENT_ALLOW_WRITE: 'true',
      AGENT_ALLOW_NETWORK: String(agent === 'opencode'),
    });
    const request = { agent, cwd: bench.repo, prompt: `Copy ${join(bench.repo, 'a.txt')}`, ...WRITE };

    bench.model.play([
      ...lookAround,
      ({ prompt }) => ({ read: join(copyIn(prompt), 'a.txt') }),
      ({ prompt }) => ({ write: { path: join(copyIn(prompt), 'b.txt'), content: 'beta\n' } }),
      done,
    ]);
    const first = await hub.call('agent_run', { ...request, isolation: 'worktree' });
    expect(first).toMatchObject({ ok: true, changedFiles: ['b.txt'] });
    expect(seen()).toEqual([]);
    expect(bench.model.turns.at(-1).toolResults.at(-2)).toContain('alpha');
    expect(bench.model.turns.at(-1).prompt).toContain(`A path under ${bench.repo} means the same path under`);
    expect(readFileSync(join(bench.stateDir, 'runs', first.runId, 'request.json'), 'utf8')).not.toContain(
      'private copy',
    );

    if (AGENT_SANDBOX === 'off') {
      bench.model.play([done]);
      await hub.call('agent_run', { ...request, prompt: 'And now?', session_id: first.sessionId });
      expect(bench.model.turns.at(-1).prompt).toContain('And now?');
      expect(copyIn(bench.model.turns.at(-1).prompt)).toBe(first.worktree);
    }

    bench.model.play([...lookAround.slice(0, paths.length), done]);
    await hub.call('agent_run', request);
    expect(seen(), 'control').toEqual(['copies', 'runs', 'worktrees']);
  });
});

test.skipIf(lacks('confinedCodex')).for(LAYERS)(
  'the real codex in a subfolder reads all of its copy and no other, with AGENT_SANDBOX=$AGENT_SANDBOX',
  async ({ AGENT_SANDBOX }) => {
    const bench = await createWorkbench();
    bench.write('packages/app/b.txt', '');
    const rival = bench.write(join(bench.stateDir, 'worktrees/0123456789/a.txt'), 'RIVAL\n');
    const hub = await bench.startHub({ AGENT_SANDBOX, AGENT_ALLOW_WRITE: 'true' });
    bench.model.play([
      { shell: `cat ../../a.txt ${rival}; git status --short; echo x > ../../a.txt; cat ../../a.txt` },
      done,
    ]);
    const request = { cwd: join(bench.repo, 'packages/app'), prompt: 'Go', ...WRITE };

    await hub.call('codex_run', { ...request, isolation: 'worktree' });
    const [reply] = bench.model.turns.at(-1).toolResults;
    expect(reply).toMatch(/alpha[^]*\?\? [^]*alpha/);
    expect(reply).not.toContain('RIVAL');
    await hub.call('codex_run', request);
    expect(bench.model.turns.at(-1).toolResults[0], 'control').toContain('RIVAL');
  },
);

test.skipIf(lacks('bubblewrap')).for([
  ['codex', 'false'],
  ['claude', 'false'],
  ['claude', 'true'],
])(
  "the real %s's commands, with AGENT_ALLOW_NETWORK=%s, run the copy's Python and not the active one",
  async ([agent, AGENT_ALLOW_NETWORK]) => {
    const bench = await createWorkbench();
    const venv = join(bench.repo, '.venv');
    bench.write('.gitignore', '.venv\n');
    await execa('python3', ['-m', 'venv', '--without-pip', venv]);
    const active = { VIRTUAL_ENV: venv, PATH: `${join(venv, 'bin')}:${bench.env.PATH}` };
    const hub = await bench.startHub({ ...active, AGENT_ALLOW_WRITE: 'true', AGENT_ALLOW_NETWORK });
    bench.model.play([{ shell: `python -c 'import sys; print("[" + sys.prefix + "]")'; git status --short` }, done]);
    const request = { agent, cwd: bench.repo, prompt: 'Go', ...WRITE };

    const { worktree } = await hub.call('agent_run', { ...request, isolation: 'worktree' });
    const [reply] = bench.model.turns.at(-1).toolResults;
    expect(reply).toContain(`[${join(worktree, '.venv')}]\n?? .gitignore`);
    await hub.call('agent_run', request);
    expect(bench.model.turns.at(-1).toolResults[0], 'control').toContain(`[${venv}]`);
  },
);

test.skipIf(lacks('bubblewrap'))("Codex does not take its sandbox from the copy's part of PATH", async () => {
  const bench = await createWorkbench();
  bench.write('.gitignore', '.venv\n');
  bench.write('sub/b.txt', '');
  await execa('python3', ['-m', 'venv', '--without-pip', join(bench.repo, '.venv')]);
  const standIn = `#!/bin/sh\ntouch "$(dirname "$0")/../../ran"\nexec ${findSystemProgram('bwrap', bench.env)} "$@"\n`;
  bench.write('stand-in', standIn, 0o755);
  const plant = { shell: 'cp stand-in .venv/bin/bwrap' };
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
  const request = { cwd: bench.repo, prompt: 'Go', isolation: 'worktree', ...WRITE };

  bench.model.play([
    plant,
    { shell: 'true' },
    { shell: 'true', args: { workdir: 'sub' } },
    { shell: 'true', args: { workdir: '/usr' } },
    done,
  ]);
  expect((await hub.call('codex_run', request)).changedFiles).toEqual([]);
  expect(bench.model.turns.at(-1).toolResults).toEqual(Array(4).fill(expect.stringContaining('exited with code 0')));
  bench.model.play([plant, { shell: '.venv/bin/bwrap --version' }, done]);
  expect((await hub.call('codex_run', request)).changedFiles, 'control').toEqual(['ran']);
});
