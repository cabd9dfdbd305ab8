import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execaSync } from 'execa';
import { startScriptedModel, type ScriptedModel } from '../../src/selftest/scripted-model.js';
import { REAL_CLIS_BIN } from '../real-clis.js';
import { helperPath } from './helper-programs.js';
import { ANNOUNCE_OPTION } from './processes.js';
import { configureHome, OFFLINE_ENV } from './scripted-home.js';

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

/** The repository lies in `repoParent`, if that is given. */
export async function createStage(repoParent?: string): Promise<Stage> {
  const root = realpathSync.native(mkdtempSync(join(tmpdir(), 'hub-')));
  const folder = (name: string): string => {
    mkdirSync(join(root, name));
    return join(root, name);
  };
  // Codex objects to a home inside the temporary folder, so the stage has one of its own beside it.
  const [home, tmp] = [folder('home'), folder('tmp')];
  const repo = repoParent === undefined ? folder('repo') : realpathSync.native(mkdtempSync(join(repoParent, 'repo-')));
  const stateDir = join(root, 'state');
  const systemPath = helperPath(folder('bin'));
  const env = {
    ...OFFLINE_ENV,
    ...(process.platform === 'win32' && windowsVariables(home, tmp)),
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
    for (const path of [repo, root]) await rm(path, { recursive: true, force: true, maxRetries: 5 });
  };
  return { root, home, repo, stateDir, tmp, env, systemPath, model, git, close };
}

function windowsVariables(home: string, tmp: string): Record<string, string> {
  return {
    USERPROFILE: home,
    APPDATA: join(home, 'AppData', 'Roaming'),
    LOCALAPPDATA: join(home, 'AppData', 'Local'),
    TEMP: tmp,
    TMP: tmp,
    SystemRoot: process.env.SystemRoot ?? '',
    ComSpec: process.env.ComSpec ?? '',
    PATHEXT: '.COM;.EXE;.BAT;.CMD',
    NODE_OPTIONS: ANNOUNCE_OPTION,
    // Git for Windows is installed with a config that converts line endings.
    GIT_CONFIG_NOSYSTEM: '1',
    // Its `ln -s` otherwise makes a copy.
    MSYS: 'winsymlinks:nativestrict',
  };
}
