import { appendFileSync, existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CASELESS_FOLDER, lacks } from '../support/capabilities.js';
import { createPatchBench, filesIn } from './patch-bench.js';

const TEXT = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n';

/** By way of a third name, since some volumes do nothing for a rename onto the same file. */
function respell(folder, from, to) {
  renameSync(join(folder, from), join(folder, 'between'));
  renameSync(join(folder, 'between'), join(folder, to));
}

// Under WSL, a checkout on a Windows drive ignores case and the state folder does not.
describe.skipIf(lacks('ignoredCase')).each([
  ['the checkout', false],
  ['the checkout and the worktree', true],
])('where case is ignored in %s', (_, holdsState) => {
  async function createBench(files) {
    const stateDir = holdsState ? mkdtempSync(join(CASELESS_FOLDER, 'state-')) : undefined;
    if (stateDir) onTestFinished(() => rmSync(stateDir, { recursive: true }));
    const bench = await createPatchBench(undefined, CASELESS_FOLDER, stateDir);
    for (const path of files) bench.write(path, `${path}\n${TEXT}`);
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add files');
    return { ...bench, names: () => Object.keys(filesIn(bench.repo)).sort() };
  }

  test('renames that change only the case are applied and undone', async () => {
    const bench = await createBench(['Same.ts', 'Edited.ts', 'Rewritten.ts', 'Lib/Deep.ts']);
    const runId = await bench.makePatch((folder) => {
      for (const name of ['Same.ts', 'Edited.ts', 'Rewritten.ts', 'Lib']) respell(folder, name, name.toLowerCase());
      respell(join(folder, 'lib'), 'Deep.ts', 'deep.ts');
      appendFileSync(join(folder, 'edited.ts'), 'agent\n');
      writeFileSync(join(folder, 'rewritten.ts'), 'all new\n');
    });
    bench.write('Edited.ts', `user\n${TEXT}`);
    const before = filesIn(bench.repo);

    expect((await bench.apply(runId)).changedFiles).toEqual(expect.arrayContaining(['Same.ts', 'same.ts']));
    expect(bench.names()).toEqual(['a.txt', 'edited.ts', 'lib/', 'lib/deep.ts', 'rewritten.ts', 'same.ts']);
    expect([bench.read('edited.ts'), bench.read('rewritten.ts')]).toEqual([`user\n${TEXT}agent\n`, 'all new\n']);
    expect((await bench.apply(runId, 'undo')).error).toBeUndefined();
    expect(filesIn(bench.repo)).toEqual(before);
  });

  test("a new file does not replace the user's file of another case", async () => {
    const bench = await createBench(['b.txt']);
    const runId = await bench.makePatch((folder) => writeFileSync(join(folder, 'notes.md'), 'agent\n'));
    bench.write('NOTES.md', 'mine\n');
    expect((await bench.apply(runId)).error.code).toBe('patch_conflict');
    expect(bench.read('NOTES.md')).toBe('mine\n');
  });

  test.for([
    ['case', 'ignoredCase', 'Src', 'src'],
    ['Unicode form', 'ignoredUnicodeForm', 'caf\u00e9', 'cafe\u0301'],
  ])('a folder that git spells in another %s is copied and edited', async ([, capability, inGit, onDisk], { skip }) => {
    skip(lacks(capability));
    const bench = await createBench([`${inGit}/file`]);
    // As `git init` does on macOS.
    bench.git('config', 'core.precomposeunicode', 'true');
    respell(bench.repo, inGit, onDisk);
    const runId = await bench.makePatch((folder) => {
      expect(existsSync(join(folder, inGit, 'file'))).toBe(true);
      appendFileSync(join(folder, inGit, 'file'), 'agent\n');
    });
    expect((await bench.apply(runId)).error).toBeUndefined();
    expect(bench.read(`${inGit}/file`)).toBe(`${inGit}/file\n${TEXT}agent\n`);
    expect(bench.names()).toEqual(['a.txt', `${onDisk}/`, `${onDisk}/file`]);
  });
});
