import { appendFileSync, cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../common/files.js';
import { describeFilters } from './filter-attribute.js';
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
  writeFileSync(join(gitDir, 'objects/info/alternates'), `${join(repository.commonDir, 'objects')}\n`);

  // Git compares the index's own time with its entries to spot a file that changed in the same instant.
  const copy = (from: string, name: string): void => {
    if (existsSync(join(from, name)))
      cpSync(join(from, name), join(gitDir, name), { preserveTimestamps: true, dereference: true });
  };
  copy(repository.commonDir, 'info/exclude');
  if (start === 'bytes') {
    writeFileSync(join(gitDir, 'info/attributes'), NO_CONVERSION);
    return;
  }
  copy(repository.commonDir, 'info/attributes');
  appendFileSync(join(gitDir, 'config'), describeFilters(repository, gitDir));
  for (const name of listDirectory(repository.gitDir))
    if (/^(?:index|sharedindex\.\w+)$/.test(name)) copy(repository.gitDir, name);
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
