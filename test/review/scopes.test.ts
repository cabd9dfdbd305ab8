import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { commitAll, inspect } from './inspect.js';

const saying = (text: string) => expect.stringContaining(text);
const failure = (code: string, message = '') => ({ code, message: saying(message) });

it('reviews all of a branch or a range from the nearer base, and says what a scope or a folder leaves out', async () => {
  const bench = await createWorkbench();
  bench.git('branch', '-M', 'main');
  bench.git('checkout', '-qb', 'topic');
  bench.write('teammate.js', 'merged\n');
  commitAll(bench);
  bench.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  bench.write('app/mine.js', 'mine\n');
  commitAll(bench);
  expect(await inspect(bench, { scope: 'branch' })).toMatchObject({ names: ['app/mine.js'], warnings: [] });
  expect(await inspect(bench, { scope: 'range', ref: 'main...topic' })).toMatchObject({
    names: ['app/mine.js', 'teammate.js'],
    warnings: [saying('main is behind origin/main')],
  });
  expect((await inspect(bench, { scope: 'range', ref: 'topic..origin/main' })).warnings).toEqual([saying('as undone')]);
  for (const ref of [undefined, 'main', 'a..b..c', '--all..main'])
    await expect(inspect(bench, { scope: 'range', ref })).rejects.toMatchObject(failure('invalid_argument'));

  const cwd = join(bench.repo, 'app');
  expect((await inspect(bench, { cwd, scope: 'all' })).warnings).toEqual([]);
  bench.write('draft.js', 'draft\n');
  expect(await inspect(bench, { scope: 'all' })).toMatchObject({ names: ['app/mine.js', 'draft.js'], warnings: [] });
  expect((await inspect(bench, { scope: 'branch' })).warnings).toEqual([saying('not reviewed: draft.js')]);
  await expect(inspect(bench, { cwd })).rejects.toMatchObject(failure('nothing_to_review', 'files outside app/'));
  bench.git('add', '.');
  bench.write('draft.js', 'second draft\n');
  expect((await inspect(bench, { scope: 'staged' })).warnings).toEqual([saying('not staged')]);
});

it("leaves out what the caller or the base's project file excludes, and never what the change's does", async () => {
  const bench = await createWorkbench();
  bench.write('.agent-hub.toml', 'setup = "make"\n[review]\nexclude = ["app/gen"]\n');
  bench.write('app/moved.js', 'moved\n');
  commitAll(bench);
  bench.write('.agent-hub.toml', '[review]\nexclude = ["**"]\nbroken');
  for (const name of ['gen/a.js', '[id]/b.js', 'x/c.js']) bench.write(`app/${name}`, `text of ${name}\n`);
  bench.git('mv', 'app/moved.js', 'app/gen/moved.js');
  const request = { cwd: join(bench.repo, 'app'), exclude: ['[id]/*.js'] };
  const { diff, leftOut, warnings, project } = await inspect(bench, request);
  expect(leftOut).toEqual(['[id]/b.js', 'gen/a.js'].map((file) => ({ file, reason: 'excluded' })));
  expect(diff.match(/(?<=^diff .* b\/).*/gm)).toEqual(['gen/moved.js', 'x/c.js']);
  expect(warnings).toContainEqual(saying('none of the change to [id]/b.js, gen/a.js'));
  expect(project?.setup).toBe('make');
  await expect(inspect(bench, { exclude: ['*'] })).rejects.toMatchObject(failure('nothing_to_review', 'is excluded'));
  await expect(inspect(bench, { exclude: ['../x'] })).rejects.toMatchObject(failure('invalid_argument'));
  commitAll(bench);
  bench.write('a.txt', 'beta\n');
  expect(await inspect(bench)).toMatchObject({ names: ['a.txt'], warnings: [saying('.agent-hub.toml, line 3')] });
});

it('says what a partial clone lacks, with a command that fetches it', async () => {
  const bench = await createWorkbench();
  bench.write('a.txt', 'beta\n');
  commitAll(bench);
  bench.git('config', 'uploadpack.allowFilter', 'true');
  for (const filter of ['blob:none', 'tree:0']) {
    const cwd = join(bench.outside, filter.replace(':', '-'));
    bench.git('clone', '-q', `--filter=${filter}`, pathToFileURL(bench.repo).href, cwd);
    const error = await inspect(bench, { cwd, scope: 'commit' }).catch((thrown) => thrown);
    expect(error).toMatchObject(failure('git_failed', 'partial clone'));
    bench.git(
      '-C',
      cwd,
      ...JSON.stringify(error.remedy)
        .match(/`git (.*?)`/)![1]!
        .split(' '),
    );
    expect((await inspect(bench, { cwd, scope: 'commit' })).diff).toContain('-alpha\n+beta');
  }
});

it("gives a notebook's code without its outputs, and names what reviewers cannot read", async () => {
  const bench = await createWorkbench();
  const notebook = (plot: string, code: string) => {
    const outputs = [{ data: { 'image/png': plot.repeat(200_000) }, source: ['no code'] }];
    const cells = [
      { cell_type: 'code', outputs, source: ['plot()'] },
      { cell_type: 'code', outputs: [], source: ['rows = load()\n', code] },
    ];
    return JSON.stringify({ cells, nbformat: 4 }, null, 1);
  };
  const writeAll = (plot: string, code: string, word: string) => {
    bench.write('edited.ipynb', notebook(plot, code));
    bench.write('rerun.ipynb', notebook(plot, 'same()'));
    bench.write('latin.txt', Buffer.from(`${word}\n`, 'latin1'));
    bench.write('utf8.txt', `${word} \uFFFD\n`);
    bench.write('image.bin', `\0${plot}`);
  };
  writeAll('A', 'mean(rows["a"])', 'Größe');
  commitAll(bench);
  writeAll('B', 'mean(rows["b"])', 'Grüße');
  const lines = readFileSync(join(bench.repo, 'edited.ipynb'), 'utf8').split('\n');
  const line = lines.findIndex((text) => text.includes('mean(')) + 1;
  const { diff, places, warnings } = await inspect(bench, {}, [
    ['edited.ipynb', line, 'mean(rows["b"])'],
    ['edited.ipynb', line - 1, lines.slice(line - 2, line).join('\n')],
    ['edited.ipynb', line, 'mean(rows["c"])'],
  ]);
  expect(diff).toContain(`@@ -${line - 2},3 +${line - 2},3 @@`);
  expect(diff).toContain(' # %% [code]\n rows = load()\n-mean(rows["a"])\n+mean(rows["b"])\n');
  expect(diff).not.toMatch(/BBBB|no code/);
  expect(places).toEqual([
    `verified edited.ipynb:${line}`,
    `verified edited.ipynb:${line - 1}`,
    `not_found edited.ipynb:${line}`,
  ]);
  expect(warnings).toEqual([
    saying('image.bin (binary)'),
    saying('rerun.ipynb'),
    expect.stringMatching(/^Not UTF-8.*: latin.txt.$/),
  ]);
});

it.skipIf(lacks('shell'))("reviews a run's patch while it waits, once applied and once undone", async () => {
  const bench = await createFakeBench();
  bench.write('.gitattributes', '*.vault filter=crypt\n');
  bench.git('config', 'filter.crypt.clean', 'cat');
  bench.write('a.txt', 'my draft\n');
  const shell = 'echo agent >> a.txt && echo hidden > .env && echo hidden > key.vault';
  const { runId, worktree } = await bench.run([{ shell }, { answer: 'Done.' }], { ...WRITE, isolation: 'worktree' });
  bench.write(join(worktree, 'by-hand.txt'), 'hand\n');
  const review = (args = {}) =>
    bench.hub.call('agent_review', {
      cwd: bench.repo,
      scope: 'run',
      ref: runId,
      agents: ['opencode'],
      verify: 'none',
      ...args,
    });
  const finding = { file: 'a.txt', line: 2, quote: 'agent', title: 'T', detail: 'D', severity: 'low' };
  const answer = { text: JSON.stringify({ verdict: 'approve', summary: 'S', findings: [finding] }) };
  const expectPatch = async () => {
    bench.model.play('opencode', [answer]);
    const result = await review();
    expect(result).toMatchObject({ ok: true, findings: [{ citation: 'verified' }] });
    expect(result.change.leftOut.map(({ reason }) => reason)).toEqual(['secret', 'filtered']);
    const { text } = await bench.hub.call('agent_result', { run_id: result.runId, part: 'diff' });
    expect(text.match(/^[ +-]\w.*/gm)).toEqual([' my draft', '+agent', '+hand']);
    return result.runId;
  };
  const reviewId = await expectPatch();
  expect(existsSync(join(bench.repo, 'by-hand.txt'))).toBe(false);
  for (const action of ['apply', 'undo']) {
    expect(await bench.hub.call('agent_apply', { run_id: runId, action })).toMatchObject({ ok: true });
    await expectPatch();
  }

  bench.git('init', '-q', 'other');
  expect((await review({ cwd: join(bench.repo, 'other') })).error).toMatchObject(
    failure('invalid_argument', 'another repository'),
  );
  expect((await review({ ref: reviewId })).error).toMatchObject(failure('invalid_argument', 'no patch'));
  expect((await review({ ref: 'nope' })).error).toMatchObject(failure('run_not_found'));
  await bench.hub.call('agent_apply', { run_id: runId, action: 'discard' });
  expect((await review()).error).toMatchObject(failure('invalid_argument', 'discarded'));
});
