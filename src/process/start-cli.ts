import { execa, type ResultPromise } from 'execa';
import type { Env } from '../config/setting.js';

export interface CommandLine {
  command: string;
  args: string[];
  cwd: string;
  env: Env;
}

export type CliProcess = ResultPromise<{ buffer: false; reject: false; stdio: ['pipe', 'pipe', 'pipe'] }>;

/** Starts a CLI with no shell, in a session of its own. Its stdout goes to `stdoutFd`, or else to a pipe. */
export function startCli({ command, args, cwd, env }: CommandLine, stdoutFd?: number): CliProcess {
  return execa(command, args, {
    cwd,
    env,
    extendEnv: false,
    shell: false,
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
    // execa passes any descriptor on; only its types stop at 9.
    stdio: ['pipe', (stdoutFd ?? 'pipe') as 'pipe', 'pipe'],
  });
}
