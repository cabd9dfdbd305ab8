import { dirname, resolve } from 'node:path';
import { expandHome } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { createGit, splitNul, type GitCall } from '../../git/run-git.js';

const COMMAND_KEY =
  /^(?:alias|filter|pager|lfs\.(?:extension|customtransfer))\.|\.(?:fsmonitor|external|command|cmd|textconv|driver|editor|pager|sshcommand|askpass|helper|program)$/;
const INCLUDE_KEY = /^include(?:if\..*)?\.path$/;

export interface GitFiles {
  /** The config files in force, and whatever their commands may name. */
  files: string[];
  hookFolders: string[];
}

/** What git's config, in any scope, has it load or run around `cwd`. All paths are absolute, and need not exist. */
export async function filesNamedByGitConfig(cwd: string, call: GitCall): Promise<GitFiles> {
  const found: GitFiles = { files: [], hookFolders: [] };
  const repository = locateRepository(cwd);
  if (!repository) return found;
  const { root, commonDir } = repository;
  found.hookFolders.push(resolve(commonDir, 'hooks'));
  const { stdout } = await createGit(root, call)(['config', '--list', '--show-origin', '-z'], { allowFailure: true });
  const fields = splitNul(stdout);
  for (let index = 0; index < fields.length; index += 2) {
    const origin = /^file:(.*)/s.exec(fields[index] ?? '')?.[1];
    if (origin === undefined) continue;
    const [, key = '', value = ''] = /^(.*)\n?([^]*)/.exec(fields[index + 1] ?? '') ?? [];
    const from = (base: string, path: string): string => resolve(base, expandHome(path));
    found.files.push(resolve(root, origin));
    if (key === 'core.hookspath') found.hookFolders.push(from(root, value));
    else if (INCLUDE_KEY.test(key)) found.files.push(from(dirname(resolve(root, origin)), value));
    else if (COMMAND_KEY.test(key))
      found.files.push(...[value, ...value.split(/[\s"'!;&|()]+/)].map((word) => from(root, word)));
  }
  return found;
}
