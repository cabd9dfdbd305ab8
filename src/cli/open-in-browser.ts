import { spawn } from 'node:child_process';
import { dirname, isAbsolute } from 'node:path';
import type { Env } from '../config/setting.js';
import { findSystemProgram, isProgram } from '../process/find-program.js';

/** An opener that still runs after this long is the browser itself. */
const FAILS_WITHIN_MS = 1500;

/** Hands the file to the person's browser, without a shell. Resolves to the reason if that did not work. */
export async function openInBrowser(file: string, env: Env): Promise<string | undefined> {
  const [name, ...args] = openerFor(env);
  if (name === undefined) return 'there is no desktop here to show a browser';
  const program = isAbsolute(name) ? [name].find(isProgram) : findSystemProgram(name, env);
  if (program === undefined) return `${name} was not found`;
  // The hub's own environment also holds the keys of its settings files, which a browser has no use for.
  const child = spawn(program, [...args, file], { cwd: dirname(file), detached: true, stdio: 'ignore' });
  child.unref();
  let timer: NodeJS.Timeout | undefined;
  return new Promise<string | undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), FAILS_WITHIN_MS);
    child.on('error', ({ message }) => resolve(message));
    child.on('exit', (code, signal) =>
      resolve(code === 0 ? undefined : `${name} ended with ${signal ?? `exit code ${code}`}`),
    );
  }).finally(() => clearTimeout(timer));
}

function openerFor(env: Env): string[] {
  if (env.BROWSER) return [env.BROWSER];
  if (process.platform === 'darwin') return ['open'];
  if (process.platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler'];
  if (env.WSL_DISTRO_NAME && findSystemProgram('wslview', env)) return ['wslview'];
  return env.DISPLAY || env.WAYLAND_DISPLAY ? ['xdg-open'] : [];
}
