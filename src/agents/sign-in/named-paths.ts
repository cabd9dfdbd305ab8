import { isAbsolute, normalize } from 'node:path';
import { expandHome } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { findProgram, pathFolders } from '../../process/find-program.js';
import { shellCommands } from '../wrappers/shell-script.js';

const COMMENT = /^\s*(?:#(?!!)|;|\/\/\s).*$/gm;
const VARIABLE = /\$(\w+)|\$\{(\w+)(?::?[-=]([^{}]*))?\}/g;
const QUOTED = /"([^"\n]*)"|'([^'\n]*)'/g;
/** The value in a line of an INI file, which needs no quotes around a space. */
const ASSIGNED = /=[ \t]*(\S.*)$/gm;
const WORD = /(?:\\ |[^\s=;:|&<>()[\]{},`!])+/g;
/** A bare name where a command line, a script or a setting expects a program. */
const PROGRAM = /(?:^|[|;&(`=]|\b(?:exec|env)\s|"command":)[ \t"']*([\w.-]+)/gm;

/** The absolute paths that a command line, a script or a settings file may mean, the programs on PATH among them. */
export function pathsNamedIn(text: string, env: Env): string[] {
  const expanded = text
    .replace(COMMENT, '')
    .replace(VARIABLE, (whole, plain?: string, braced?: string, fallback?: string) => {
      // A variable of the script's own is left standing, so that what follows it is not taken for an absolute path.
      return env[plain ?? braced ?? ''] || (fallback?.replace(/^\$HOME\b/, '~') ?? whole.replace(/[{}]/g, ''));
    })
    .replaceAll('file://', ' ');
  const found = (pattern: RegExp, within: string): string[] =>
    [...within.matchAll(pattern)].map(([whole, first, second]) => (first ?? second ?? whole).trim());
  const candidates = [
    ...found(QUOTED, expanded),
    ...found(ASSIGNED, expanded),
    // Quotes join, as in "$HOME"/key, and they part, as in open('/key').
    ...found(WORD, expanded.replace(/["']/g, '')).map((word) => word.replaceAll('\\ ', ' ')),
  ];
  const folders = pathFolders(env);
  const programs = [...new Set(found(PROGRAM, expanded))].flatMap((name) => findProgram(name, folders) ?? []);
  return [...new Set([...candidates.flatMap(asPath), ...programs])];
}

/** The absolute paths that a shell script puts together from its quotes and its own variables. */
export function pathsInShellScript(text: string, env: Env, file = 'sh'): string[] {
  // A variable of unknown value stays a word, so that what follows it is not taken for an absolute path.
  const unknown = [...text.matchAll(/\$\{?(\w+)\}?"?\//g)].map(([, name = '']) => [name, name] as const);
  const commands = shellCommands(file, text, { ...Object.fromEntries(unknown), ...env });
  return commands.flatMap(({ words }) => words).flatMap(asPath);
}

/** `text` as an absolute path, if it is one. What starts with two slashes is the rest of a URL. */
export function asPath(text: string): string[] {
  const path = expandHome(text);
  return isAbsolute(path) && !path.startsWith('//') && !path.includes('\0') ? [normalize(path)] : [];
}
