import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Env } from '../../config/setting.js';

export interface Folders {
  config: string;
  data: string;
  state: string;
  cache: string;
}

/** OpenCode uses the XDG layout on every platform. */
export function openCodeFolders(env: Env): Folders {
  const folder = (variable: string, usual: string): string => join(env[variable] || join(homedir(), usual), 'opencode');
  return {
    config: folder('XDG_CONFIG_HOME', '.config'),
    data: folder('XDG_DATA_HOME', '.local/share'),
    state: folder('XDG_STATE_HOME', '.local/state'),
    cache: folder('XDG_CACHE_HOME', '.cache'),
  };
}

/** Where an administrator puts config that outranks the user's. */
export function managedFolder(env: Env): string {
  if (env.OPENCODE_TEST_MANAGED_CONFIG_DIR) return env.OPENCODE_TEST_MANAGED_CONFIG_DIR;
  if (process.platform === 'win32') return join(env.ProgramData ?? 'C:\\ProgramData', 'opencode');
  return process.platform === 'darwin' ? '/Library/Application Support/opencode' : '/etc/opencode';
}
