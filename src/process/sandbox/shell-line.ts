import type { Env } from '../../config/setting.js';

/** A shell line prints this on stderr and then joins stderr to stdout, so all else on stderr is its sandbox's. */
export const STARTED = 'local-agent-hub: the command starts';

const START_IN_SH = `echo '${STARTED}' >&2; exec 2>&1; cd "$1" && exec /bin/sh -c -- "$2"`;

/**
 * Node stands before cmd, because every program on the way there quotes its arguments by rules that cmd does not know.
 * `cmd /c` exits with 1 for a program that it cannot find, while its error level, read late by `call`, is 9009.
 */
const START_IN_CMD = `const { cwd, command, env } = JSON.parse(process.argv[1]);
require('node:fs').writeSync(2, '${STARTED}\\n');
const options = { cwd, env: { ...process.env, ...env }, shell: true, stdio: ['ignore', 1, 1], windowsHide: true };
const { status, error } = require('node:child_process').spawnSync(command + ' & call exit %^errorlevel%', options);
if (error) console.log(error.message);
process.exitCode = error ? 9009 : (status ?? 1);`;

/** The program and arguments that run `command` in `cwd`. With `env`, that replaces the variables which they inherit. */
export function shellLine(command: string, cwd: string, env?: Env): string[] {
  // Codex's sandbox on Windows turns the network off only by variables, so there the inherited ones stay.
  if (process.platform === 'win32')
    return [process.execPath, '-e', START_IN_CMD, JSON.stringify({ cwd, command: command.trim(), env })];
  const variables = Object.entries(env ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${value}`,
  );
  return [...(env ? ['/usr/bin/env', '-i', ...variables] : []), '/bin/sh', '-c', START_IN_SH, 'sh', cwd, command];
}

/** Whether the shell says by this code that a program is missing or cannot be executed. */
export function isNotFoundCode(exitCode: number | null): boolean {
  return process.platform === 'win32' ? exitCode === 9009 : exitCode === 126 || exitCode === 127;
}
