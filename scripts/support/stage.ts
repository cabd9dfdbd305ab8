import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execaSync } from 'execa';
import { startScriptedModel, type ScriptedModel } from '../../src/selftest/scripted-model.js';
import { REAL_CLIS_BIN } from '../real-clis.js';
import { configureHome, OFFLINE_ENV } from './scripted-home.js';

const SYSTEM_FOLDERS = ['/usr/bin', '/bin'];
const HELPERS = ['git', 'rg', 'bwrap'];

/** A throwaway machine for the tests, the demo and the benchmark: the pinned CLIs, set up for a scripted model. */
export interface Stage {
  root: string;
  home: string;
  /** An empty git repository, and the only allowed root. */
  repo: string;
  stateDir: string;
  tmp: string;
  /** Holds nothing of the caller's environment. */
  env: Record<string, string>;
  /** PATH without the pinned CLIs. */
  systemPath: string;
  model: ScriptedModel;
  /** Runs git in `repo` and gives its output. */
  git: (...args: string[]) => string;
  close: () => Promise<void>;
}

export async function createStage(): Promise<Stage> {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'hub-')));
  const folder = (name: string): string => {
    mkdirSync(join(root, name));
    return join(root, name);
  };
  // Codex objects to a home inside the temporary folder, so the stage has one of its own beside it.
  const [home, repo, tmp] = [folder('home'), folder('repo'), folder('tmp')];
  const stateDir = join(root, 'state');
  const systemPath = linkHelpers(folder('bin'));
  const env = {
    ...OFFLINE_ENV,
    ...(process.platform === 'win32' && { USERPROFILE: home, TEMP: tmp, TMP: tmp }),
    HOME: home,
    TMPDIR: tmp,
    PATH: REAL_CLIS_BIN + delimiter + systemPath,
    LANG: 'C.UTF-8',
    AGENT_ALLOWED_ROOTS: repo,
    AGENT_STATE_DIR: stateDir,
  };
  const git = (...args: string[]): string =>
    execaSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: repo,
      env,
      extendEnv: false,
    }).stdout;
  git('init', '--quiet', '--initial-branch=main');

  const model = await startScriptedModel();
  configureHome(home, model.url);
  const close = async (): Promise<void> => {
    await model.close();
    await rm(root, { recursive: true, force: true, maxRetries: 5 });
  };
  return { root, home, repo, stateDir, tmp, env, systemPath, model, git, close };
}

/** Links single programs, because their folders may also hold the caller's own agent CLIs. */
function linkHelpers(bin: string): string {
  const callerPath = process.env.PATH ?? '';
  if (process.platform === 'win32') return callerPath;
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const name of HELPERS) {
    const folder = [...SYSTEM_FOLDERS, ...callerPath.split(delimiter)].find((each) => existsSync(join(each, name)));
    if (folder && !SYSTEM_FOLDERS.includes(folder)) symlinkSync(join(folder, name), join(bin, name));
  }
  return [bin, ...SYSTEM_FOLDERS].join(delimiter);
}
