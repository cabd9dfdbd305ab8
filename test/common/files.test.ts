import { mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { writePrivateFile } from '../../src/common/files.js';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

/** A file with the text "old", whose first renames fail with these codes. */
function createFile(...codes: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'files-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'record.json');
  writeFileSync(file, 'old');
  vi.mocked(renameSync).mockReset();
  for (const code of codes) {
    vi.mocked(renameSync).mockImplementationOnce(() => {
      throw Object.assign(new Error(code), { code });
    });
  }
  return { file, contents: () => readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8')) };
}

test('a file that another program holds open is replaced once it is free', () => {
  const { file, contents } = createFile('EPERM', 'EACCES', 'EBUSY');
  writePrivateFile(file, 'new', { waitMs: 60_000 });
  expect(contents()).toEqual(['new']);
});

test.for([
  ['is held for longer than the wait', 'EPERM', 0],
  ['fails for another reason', 'EIO', 60_000],
] as const)('a file that %s stays as it was, with no draft beside it', ([, code, waitMs]) => {
  const { file, contents } = createFile(code);
  expect(() => writePrivateFile(file, 'new', { waitMs })).toThrow(code);
  expect(contents()).toEqual(['old']);
});
