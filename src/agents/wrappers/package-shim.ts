import { dirname, isAbsolute, resolve } from 'node:path';
import type { ProgramFile } from './program-file.js';

/** How sh, cmd and PowerShell hand all their arguments on. */
const ALL_ARGUMENTS = /\s(?:"\$@"|%\*|\$args)\s*$/;
const LAST_WORD = /(?:"[^"]*"|'[^']*'|[^\s"'@])+$/;
const OWN_FOLDER = /^(?:\$basedir(?:_abs|_win)?\/|%~?dp0%?\\?)/i;
const SETS_VARIABLE = {
  shell: /\bexport\s+(\w+)|^\s*(\w+)=\S*\s+exec\b/gm,
  windows: /\bset\s+"?(\w+)=|\$env:(\w+)\s*=/gi,
};
/** What the shims of npm, pnpm and Yarn set for their own use. */
const SHIM_VARIABLE = /^(?:NODE_PATH|PATHEXT|dp0|_\w+|PNPM_\w+)$/i;
/** What may stand between the start of the command and its script: Node, and nothing more. */
const STARTS_NODE = /(?:^|\bexec|[&@]|\bnode(?:\.exe|\$exe)?"?|"%_prog%"|"\$PROG_EXE")$/i;

/**
 * The file that a package manager's shim starts. Undefined for any other program, and for a shim that does more: one
 * that sets a variable or adds an argument has to run.
 */
export function packageShimTarget(shim: string, { kind, text }: ProgramFile): string | undefined {
  if (kind !== 'windows_script' && !(kind === 'shell' && /^basedir=.*(?:sed -e|\$\{basedir%)/m.test(text)))
    return undefined;
  const variables = [...text.matchAll(SETS_VARIABLE[kind === 'shell' ? 'shell' : 'windows'])];
  if (variables.some(([, one, other]) => !SHIM_VARIABLE.test(one ?? other ?? ''))) return undefined;
  if (/^\s*(?:\.|source|@?call)\s+(?!:)(?!.*%\*)/im.test(text)) return undefined;

  const commands = text.split(/\r?\n/).filter((line) => ALL_ARGUMENTS.test(line));
  const targets = new Set(commands.map((line) => startedFile(shim, line.replace(ALL_ARGUMENTS, '').trim())));
  return targets.size === 1 ? [...targets][0] : undefined;
}

function startedFile(shim: string, command: string): string | undefined {
  const word = LAST_WORD.exec(command)?.[0] ?? '';
  const before = command.slice(0, command.length - word.length).replace(/\bcall\s+$/i, '');
  if (!STARTS_NODE.test(before.trim())) return undefined;
  const path = word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');
  if (OWN_FOLDER.test(path)) return resolve(dirname(shim), path.replace(OWN_FOLDER, '').replaceAll('\\', '/'));
  return isAbsolute(path) ? path : undefined;
}
