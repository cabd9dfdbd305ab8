import { isAbsolute, join } from 'node:path';
import type { Env } from '../../config/setting.js';
import { unsetting } from '../../policy/environment.js';
import { tempVariables } from '../../process/temp-directory.js';
import type { Home } from './home.js';
import { SIGN_IN_VARIABLE } from './sign-in.js';
import { UNSET_VARIABLES } from './unset-variables.js';

/** What a run lays over `env`. Of Copilot CLI's many variables, it keeps only those that lead to the model. */
export function runEnvironment(env: Env, home: Home, programCache: string): Env {
  const others = Object.keys(env).filter((name) => /^(?:GITHUB_)?COPILOT_/i.test(name) && !SIGN_IN_VARIABLE.test(name));
  return {
    ...unsetting([...others, ...UNSET_VARIABLES]),
    ...tempVariables(home.temp),
    COPILOT_HOME: home.path,
    COPILOT_CACHE_HOME: join(home.path, 'cache'),
    COPILOT_PKG_CACHE_HOME: programCache,
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS: instructionFolders(env).join(',') || undefined,
    COPILOT_AUTO_UPDATE: 'false',
    // A continued session would otherwise go back to the directory in which it began.
    COPILOT_DISABLE_RESUME_AUTO_CD: 'true',
    // Copilot CLI would otherwise run the user's profile, and take variables from there.
    COPILOT_DISABLE_LOGIN_SHELL_ENV: '1',
    // In a large repository Copilot CLI would start a server that builds an index.
    USE_TGREP: 'false',
  };
}

/** The user's further folders with instructions. */
export function instructionFolders(env: Env): string[] {
  const named = (env.COPILOT_CUSTOM_INSTRUCTIONS_DIRS ?? '').split(',');
  return named.map((path) => path.trim()).filter((path) => isAbsolute(path));
}
