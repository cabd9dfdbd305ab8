import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../common/shell-quote.js';
import type { Env } from '../config/setting.js';

const NOT_CONFINED = "The command was not run: the CLI started a shell outside the hub's sandbox for commands.";

/**
 * Writes `script` into `folder`, and gives the variables by which bash and zsh run it before any command. Each then
 * goes on to the start-up file that it would have read under `env`.
 */
export function writeShellStartup(folder: string, script: string, env: Env): Record<string, string> {
  const restore = (name: string): string => (env[name] ? `${name}=${shellQuote(env[name])}` : `unset ${name}`);
  const text = (file: string): string =>
    [script, restore('BASH_ENV'), restore('ZDOTDIR'), `if [ -f "${file}" ]; then . "${file}"; fi\n`].join('\n');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, '.bashenv'), text('${BASH_ENV-}'));
  writeFileSync(join(folder, '.zshenv'), text('${ZDOTDIR:-$HOME}/.zshenv'));
  return { BASH_ENV: join(folder, '.bashenv'), ZDOTDIR: folder };
}

/**
 * The variables that name the confined shell to a CLI, and that make any other shell which the CLI starts for a command
 * end at once. The CLI sets the variable `marker` for its commands, and not for its sign-in helpers.
 */
export function confinedShellVariables(shell: string, marker: string, env: Env): Record<string, string> {
  const refuse = `if [ -n "\${${marker}-}" ] && [ -n "\${BASH_EXECUTION_STRING-}\${ZSH_EXECUTION_STRING-}" ]; then
  echo ${shellQuote(NOT_CONFINED)} >&2
  exit 126
fi`;
  // An outermost bash whose stdin is a socket takes itself for a remote shell, and skips BASH_ENV.
  return { ...writeShellStartup(`${shell}.startup`, refuse, env), SHLVL: '2', SHELL: shell };
}
