import { execa, type ResultPromise } from 'execa';
import type { Env } from '../config/setting.js';
import { underKeeper } from './keeper.js';
import { RUN_MARKER } from './tree-members.js';

export interface CommandLine {
  command: string;
  args: string[];
  cwd: string;
  env: Env;
}

export type CliProcess = ResultPromise<{ buffer: false; reject: false; stdio: ['pipe', 'pipe', 'pipe'] }>;

/** Starts a CLI with no shell, in a session of its own. Its stdout goes to `stdoutFd`, or else to a pipe. */
export function startCli(cli: CommandLine, stdoutFd?: number): CliProcess {
  const { command, args, cwd, env } = process.platform === 'win32' ? underKeeper(cli, cli.env[RUN_MARKER]) : cli;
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
