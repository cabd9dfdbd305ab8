import { appendFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { borrowObjects } from './alternates.js';
import { describeFilters } from './filter-attribute.js';
import { indexFileNames } from './index-file.js';
import type { Repository } from './repository.js';
import type { GitConfig } from './run-git.js';

// A scratch git directory is private to the hub. It sees a repository's objects, but not its refs, hooks or config,
// and every object and index that it writes stays outside the user's .git.

/** How the repository reads its working tree. None of these names a program. */
const CARRIED_SETTINGS = [
  'filemode',
  'symlinks',
  'ignorecase',
  'precomposeunicode',
  'autocrlf',
  'eol',
  'excludesfile',
  'attributesfile',
];
const NO_CONVERSION = '* -text -filter -ident -working-tree-encoding !diff\n';

/** `index` starts from the repository's index and converts files as it does, but runs no filter; `bytes` starts empty and converts nothing. */
export async function createScratchDirectory(
  gitDir: string,
  repository: Repository,
  start: 'index' | 'bytes',
): Promise<void> {
  await createBorrowingGitDirectory(gitDir, repository);
  if (start === 'bytes') {
    writeFileSync(join(gitDir, 'info/attributes'), NO_CONVERSION);
    // These files lie beside `gitDir`, which may be on another kind of volume than the repository.
    appendFileSync(join(gitDir, 'config'), `[core]\nignorecase = ${ignoresCase(gitDir)}\n`);
    // Version 4, which the user's config may choose, abbreviates the names in the index.
    appendFileSync(join(gitDir, 'config'), '[index]\nversion = 2\n');
    return;
  }
  copyIfPresent(repository.commonDir, gitDir, 'info/attributes');
  appendFileSync(join(gitDir, 'config'), describeFilters(repository, gitDir));
  for (const name of indexFileNames(repository.gitDir)) copyIfPresent(repository.gitDir, gitDir, name);
}

/** Whether the volume of `gitDir` takes a name in any letter case. */
export function ignoresCase(gitDir: string): boolean {
  return existsSync(join(gitDir, 'CONFIG'));
}

/** An empty git directory that reads the repository's objects, and treats and ignores files as the repository does. */
export async function createBorrowingGitDirectory(gitDir: string, repository: Repository): Promise<void> {
  const carried = CARRIED_SETTINGS.flatMap((name): [string, string][] => {
    const value = repository.config[`core.${name}`];
    return value === undefined ? [] : [[name, value]];
  });
  const { stdout } = await repository.git(['rev-parse', '--show-object-format']);
  createEmptyGitDirectory(
    gitDir,
    { ...Object.fromEntries(carried), compression: '1', splitIndex: 'false' },
    stdout.trim(),
  );
  borrowObjects(gitDir, repository.commonDir);
  copyIfPresent(repository.commonDir, gitDir, 'info/exclude');
}

/** Keeps the file's times: git compares an index's own with its entries' to spot a change in the same instant. */
export function copyIfPresent(from: string, to: string, name: string): void {
  if (existsSync(join(from, name)))
    cpSync(join(from, name), join(to, name), { preserveTimestamps: true, dereference: true });
}

/** What `git init` makes, without its templates and without a process. */
export function createEmptyGitDirectory(gitDir: string, core: GitConfig = {}, objectFormat = 'sha1'): void {
  for (const folder of ['objects/info', 'refs', 'info'])
    mkdirSync(join(gitDir, folder), { recursive: true, mode: 0o700 });
  const settings = Object.entries(core).map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`);
  const config = `[core]\nrepositoryformatversion = 1\n${settings.join('')}[extensions]\nobjectformat = ${objectFormat}\n`;
  writeFileSync(join(gitDir, 'config'), config);
  writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/main\n');
}
