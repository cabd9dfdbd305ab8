import { execFileSync } from 'node:child_process';
import { findHelper } from '../../scripts/support/helper-programs.js';
import { toPosix } from '../../src/common/paths.js';

/** Runs a script with `sh`, which on Windows is that of Git. It throws if the script fails. */
export function sh(script: string, cwd: string, env: NodeJS.ProcessEnv) {
  return execFileSync(findHelper('sh')!, ['-c', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

/** A path as one word of an `sh` command. */
export const shellPath = (path: string) => `'${toPosix(path)}'`;

/** Text as it stands inside a JSON or TOML string, where a Windows path has its backslashes doubled. */
export const escaped = (text: string) => JSON.stringify(text).slice(1, -1);
