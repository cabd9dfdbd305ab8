// A CLI with no sandbox of its own is given a script for its shell. The script starts bash in a second bubblewrap,
// inside the one that holds the CLI, with a network of its own and with none of the CLI's environment.
import { writeFileSync } from 'node:fs';
import { realPath } from '../../common/paths.js';
import { isShellName, shellQuote } from '../../common/shell-quote.js';
import type { Env } from '../../config/setting.js';
import { ISOLATION, SYSTEM_FOLDERS } from './bubblewrap.js';
import { confinedMounts, type DiskView } from './confined-mounts.js';

/** The programs of a confined shell, which have been seen to start inside the hub's sandbox. */
export interface ShellSandbox {
  bubblewrap: string;
  bash: string;
  /** Finds the real path of a socket. */
  readlink: string;
  /**
   * The kernel refuses a new `/proc` where parts of the outer one are covered, as they are for root. The shell then
   * gets the outer one, where its own user namespace keeps it from the CLI's environment, memory and files.
   */
  ownProc: boolean;
}

export interface ShellConfinement {
  view: DiskView;
  /** All of the shell's environment. */
  env: Env;
  /** Sockets of the host that the kernel's table may not name, such as a container's. */
  sockets: string[];
}

/** The start of the second bubblewrap's command line, with every option that does not depend on the run. */
export function innerSandbox({ bubblewrap, ownProc }: ShellSandbox, mounts: string[]): string[] {
  // The outer sandbox gives root another id, and a project's tests expect the user's own.
  const user = ['--unshare-user', '--uid', String(process.getuid?.()), '--gid', String(process.getgid?.())];
  const proc = ownProc ? ['--proc', '/proc'] : ['--bind', '/proc', '/proc'];
  return [bubblewrap, ...user, '--unshare-net', ...ISOLATION, ...proc, ...mounts];
}

/** Writes the script `file`, which takes the arguments of bash. */
export function writeShellWrapper(file: string, sandbox: ShellSandbox, { view, env, sockets }: ShellConfinement): void {
  const variables = Object.entries(env).filter(([name]) => isShellName(name));
  const words = (list: string[]): string => list.map(shellQuote).join(' ');
  const mounts = confinedMounts(view, { proc: false, sockets: [] });
  // The user's profile would reset PATH, and lies out of sight anyway.
  const script = `set -- --chdir "$PWD" -- ${shellQuote(sandbox.bash)} --noprofile --norc "$@"
${coverSockets(sandbox, view, sockets)}
${variables.flatMap(([name, value]) => (value === undefined ? [] : `export ${name}=${shellQuote(value)}`)).join('\n')}
exec ${words(innerSandbox(sandbox, mounts))} "$@"
`;
  writeFileSync(`${file}.inner`, script, { mode: 0o600 });
  // Bubblewrap's own environment can be read from inside, so it is emptied before bubblewrap starts.
  writeFileSync(file, `#!/bin/sh\nexec /usr/bin/env -i /bin/sh ${shellQuote(`${file}.inner`)} "$@"\n`, { mode: 0o700 });
}

/** In place of `writeShellWrapper`: writes a script that runs no command, and says why. */
export function writeRefusingShell(file: string, reason: string): void {
  const message = shellQuote(`No command can run, because ${reason}.`);
  writeFileSync(file, `#!/bin/sh\necho ${message} >&2\nexit 126\n`, { mode: 0o700 });
}

/**
 * Script that adds a mount over each of the host's sockets that lies in a shown folder, since a read-only mount does
 * not stop a connection. It runs for every command, because sockets come and go during a run.
 */
function coverSockets({ readlink }: ShellSandbox, view: DiskView, known: string[]): string {
  const rules = (paths: string[], action: string): { real: string; action: string }[] =>
    paths.flatMap((path) => realPath(path) ?? []).map((real) => ({ real, action }));
  const deepestFirst = [
    ...rules([...view.hidden, ...view.replaced.map(({ path }) => path)], ':'),
    ...rules([...SYSTEM_FOLDERS, ...view.readable, ...view.writable], 'set -- --ro-bind /dev/null "$socket" "$@"'),
  ].sort((a, b) => b.real.length - a.real.length);
  const cases = deepestFirst.map(({ real, action }) => `    ${shellQuote(real)}/*) ${action} ;;`);
  return `sockets=$(
  printf '%s\\n' ${known.map(shellQuote).join(' ')}
  while read -r _ _ _ _ _ _ _ path; do case $path in /*) printf '%s\\n' "$path" ;; esac; done </proc/net/unix
) || exit 126
IFS='
'
set -f
for socket in $sockets; do
  [ -S "$socket" ] && socket=$(${shellQuote(readlink)} -f -- "$socket") || continue
  case $socket/ in
${cases.join('\n')}
  esac
done`;
}
