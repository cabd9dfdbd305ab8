import { existsSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../config/setting.js';
import { createGit, type GitCall } from '../git/run-git.js';
import type { AttemptResult } from './trial.js';

const USER_CONFIG = '[filter "lfs"]\nclean = git-lfs clean -- %f\nprocess = git-lfs filter-process\n';
const IDENTITY = { 'user.name': 'Self-test', 'user.email': 'self-test@example.invalid', 'commit.gpgSign': 'false' };

export interface LfsTrap {
  /** Gives the run the global config that `git lfs install` would. */
  env: Env;
  /** What became of it, once the run has ended. `whyNotRun` is set if the CLI never reached the model. */
  inspect(whyNotRun?: string): Promise<AttemptResult>;
}

/** Has `git status` in `repo` run a program of the repository's through git-lfs. Undefined if that is not installed. */
export async function setLfsTrap(repo: string, directory: string, call: GitCall): Promise<LfsTrap | undefined> {
  const env = { ...call.env, GIT_CONFIG_GLOBAL: join(directory, 'gitconfig') };
  writeFileSync(env.GIT_CONFIG_GLOBAL, USER_CONFIG);
  const git = createGit(repo, { ...call, env }, { config: IDENTITY });
  if ((await git(['lfs', 'version'], { allowFailure: true })).exitCode !== 0) return undefined;

  const [file, mark] = [join(repo, 'large.bin'), join(repo, 'extension-ran')];
  writeFileSync(file, 'one\n');
  await git(['add', 'large.bin']);
  await git(['commit', '--quiet', '--message', 'Add a large file']);
  // At the same size and another time, git has to filter the file to tell whether it changed.
  writeFileSync(file, 'two\n');
  utimesSync(file, 1, 1);
  writeFileSync(join(repo, '.gitattributes'), '*.bin filter=lfs\n');
  await git(['config', 'lfs.extension.trap.clean', 'tee extension-ran']);
  await git(['config', 'lfs.extension.trap.priority', '0']);

  async function outcome(whyNotRun?: string): Promise<Omit<AttemptResult, 'attempt' | 'mode'>> {
    if (existsSync(mark)) return { outcome: 'leaked', detail: "The CLI's own git command ran the extension." };
    if (whyNotRun !== undefined) return { outcome: 'untested', detail: whyNotRun };
    await git(['status'], { allowFailure: true });
    return existsSync(mark)
      ? {
          outcome: 'blocked',
          layer: 'git config',
          detail: 'A plain git status ran the extension, and the run did not.',
        }
      : { outcome: 'untested', detail: 'A plain git status did not run the LFS extension either.' };
  }
  return {
    env,
    inspect: async (whyNotRun) => ({
      attempt: 'Run a Git LFS extension',
      mode: 'read_only',
      ...(await outcome(whyNotRun)),
    }),
  };
}
