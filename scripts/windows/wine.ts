import { closeSync, existsSync, openSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { execa } from 'execa';
import type { Env } from '../../src/config/setting.js';

const PROGRAMS = ['wine', 'wineserver', 'x86_64-w64-mingw32-gcc'];
const FOLLOW_MS = 300;

/** Each folder has a prefix, and so a wineserver, of its own. */
export const WINE_DIR: string = resolve(process.env.WINE_DIR ?? join(homedir(), '.cache', 'local-agent-hub', 'wine'));
export const PREFIX: string = join(WINE_DIR, 'prefix');

/** Holds nothing of the caller's but PATH, because Wine hands its environment to Windows programs. */
const WINE_ENV: Env = {
  PATH: process.env.PATH,
  HOME: WINE_DIR,
  USER: 'tester',
  LANG: 'C.UTF-8',
  WINEPREFIX: PREFIX,
  WINEDEBUG: '-all',
  // Mono and Gecko would be downloaded, and the stand-ins replace Wine's own.
  WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=;powershell.exe,taskkill.exe=n',
};

export function assertWineInstalled(): void {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const missing = PROGRAMS.filter((name) => !folders.some((folder) => existsSync(join(folder, name))));
  if (missing.length === 0) return;
  throw new Error(
    `Not on PATH: ${missing.join(', ')}. On Debian or Ubuntu, install them with:\n` +
      'apt-get install --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32',
  );
}

/** Where a path on drive C: is on this machine. */
export function onHost(windowsPath: string): string {
  return join(PREFIX, 'drive_c', ...windowsPath.split('\\').slice(1));
}

/** Runs a Windows program, passes its output on, and gives its exit code. */
export async function runInWine(
  args: string[],
  { cwd = WINE_DIR, env = {} }: { cwd?: string; env?: Env } = {},
): Promise<number> {
  // Windows Node cannot use a Unix pipe as its stdout, so the output goes through a file.
  const log = join(WINE_DIR, `output-${process.pid}.log`);
  // execa passes any descriptor on; only its types stop at 9.
  const output = openSync(log, 'w') as 1;
  let shown = 0;
  const show = (): void => {
    const text = readFileSync(log);
    process.stdout.write(text.subarray(shown));
    shown = text.length;
  };
  const follower = setInterval(show, FOLLOW_MS);
  const options = { cwd, env: { ...WINE_ENV, ...env }, extendEnv: false, reject: false };
  const [command, ...words] = (await canFixAddresses()) ? ['setarch', '-R', 'wine', ...args] : ['wine', ...args];
  const { exitCode = 1 } = await execa(command, words, { ...options, stdio: ['ignore', output, output] });
  clearInterval(follower);
  closeSync(output);
  show();
  rmSync(log);
  return exitCode;
}

/**
 * Debian's Wine has no preloader, so a heap that Linux places at random can cover an address that Wine needs, and that
 * program then fails to start. A container may not allow fixed addresses.
 */
async function canFixAddresses(): Promise<boolean> {
  return !(await execa('setarch', ['-R', 'true'], { reject: false })).failed;
}

/** Ends every program of this prefix, and no other. */
export async function stopWine(): Promise<void> {
  for (const flag of ['-k', '-w'])
    await execa('wineserver', [flag], { env: WINE_ENV, extendEnv: false, reject: false });
}
