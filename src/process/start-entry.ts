import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { parse } from 'node:path';
import { entryPath } from '../package.js';

/**
 * Starts one of the hub's own programs so that it can outlive this process. Where there is a shell, `shellScript`
 * starts it, with Node as `$0` and the program as `$1`.
 */
export function startEntry(
  entry: 'worker' | 'watchdog',
  shellScript: string,
  options: Pick<SpawnOptions, 'env' | 'stdio'>,
): ChildProcess {
  const script = entryPath(entry);
  const [command, args] =
    process.platform === 'win32'
      ? [process.execPath, [script]]
      : ['/bin/sh', ['-c', shellScript, process.execPath, script]];
  // Its working directory must not hold on to the host's project.
  const child = spawn(command, args, { ...options, cwd: parse(script).root, detached: true, windowsHide: true });
  child.unref();
  return child;
}
