import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expandGlob } from '../../src/agents/expand-glob.js';
import { omissionWarnings } from '../../src/agents/instruction-limits.js';
import { createInstructionReader } from '../../src/agents/instruction-reader.js';
import { leftOutIn } from '../support/left-out.js';
import { createWorkbench } from '../support/workbench.js';

const numbered = (count, textOf) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.md`, textOf(n)]));

/** Writes `files`, and reads those that `names` lists. */
async function read(files, names = Object.keys(files)) {
  const { repo, write } = await createWorkbench();
  for (const [name, text] of Object.entries<string>(files)) write(name, text);
  const reader = createInstructionReader({ root: repo, workRoot: repo }, { imports: /@(?<path>\S+)/g });
  const sections = names.flatMap((name) => reader.read(join(repo, name), () => 'allowed'));
  return { sections: sections.length, leftOut: leftOutIn(omissionWarnings(reader.omissions()), repo) };
}

test('a file of instructions is passed on up to 256 KB, and a larger one is named once', async () => {
  const files = { 'fits.md': 'x'.repeat(256 * 1024), 'big.md': 'x'.repeat(256 * 1024 + 1) };
  expect(await read(files, ['fits.md', 'big.md', 'big.md', 'fits.md', 'missing.md'])).toEqual({
    sections: 1,
    leftOut: ['big.md: it passes on no file that is larger than 256 KB.'],
  });
});

test('the file that passes the total is named', async () => {
  expect(await read(numbered(5, () => 'x'.repeat(250 * 1024)))).toEqual({
    sections: 4,
    leftOut: ['4.md: it passes on at most 1024 KB in all.'],
  });
});

test('the files past the hundredth share one short warning', async () => {
  expect(await read(numbered(108, () => 'A rule.'))).toEqual({
    sections: 100,
    leftOut: ['100.md, 101.md, 102.md, 103.md, 104.md and 3 more: it passes on at most 100 files.'],
  });
});

test('an import that lies too deep is named, unless it is read by another way', async () => {
  const chain = numbered(7, (n) => `A rule. @${n + 1}.md`);
  expect((await read(chain, ['0.md'])).leftOut).toEqual(['6.md: it follows imports only 5 deep.']);
  expect((await read(chain, ['0.md', '6.md'])).leftOut).toEqual([]);
});

test('a search for instructions says when it was cut short', async () => {
  const { repo, write } = await createWorkbench();
  const search = () => {
    let wasCut = false;
    return [expandGlob(repo, 'rules/*.md', () => (wasCut = true)).length, wasCut];
  };
  for (let n = 0; n < 2000; n++) write(`rules/${n}.md`, '');
  expect(search()).toEqual([2000, false]);
  write('rules/more.md', '');
  expect(search()).toEqual([2000, true]);
});
