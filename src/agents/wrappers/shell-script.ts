import { delimiter, dirname, isAbsolute } from 'node:path';
import { expandHome, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { findProgram } from '../../process/find-program.js';

const TOKEN = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+|[;&|()]/g;
const WORD_PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^"'\\]+)/g;
const VARIABLE = /\$(?:\{(\w+)(?:\[0\])?(?::?[-=]((?:[^{}]|\{\w+\})*)|(%\/\*))?\}|([A-Za-z_]\w*|\d))/g;
const INNERMOST_SUBSTITUTION = /\$\(([^()]*)\)|`([^`]*)`/;
const ASSIGNMENT = /^(\w+)=(.*)$/s;
const BEFORE_COMMAND = /^(?:if|then|elif|else|do|exec|env|export|local|readonly|!|\{)$/;
export const FORWARDS_ARGUMENTS = /\$\{?[@*]|\$argv\b/;

export interface ShellCommand {
  /** As far as they can be expanded without running anything. */
  words: string[];
  /** The values that it gives to variables. */
  values: string[];
  /** The script's own arguments are among its words. */
  forwardsArguments: boolean;
  /** The PATH that it runs with. */
  folders: string[];
}

/** The commands of a shell script, from every branch. The script is only read, so what it computes stays unknown. */
export function shellCommands(script: string, text: string, env: Env): ShellCommand[] {
  const variables = new Map(Object.entries({ ...env, 0: script, BASH_SOURCE: script }));
  const commands: ShellCommand[] = [];
  const folders = (): string[] => (variables.get('PATH') ?? '').split(delimiter).filter((path) => isAbsolute(path));

  const expandVariables = (part: string): string =>
    part.replace(VARIABLE, (_, braced?: string, fallback?: string, parent?: string, bare?: string) => {
      const value = variables.get(braced ?? bare ?? '') || expandHome(expandVariables(fallback ?? ''));
      return parent ? dirname(value) : value;
    });
  const expand = (word: string): string =>
    expandHome(
      word.replace(WORD_PART, (_, single?: string, double?: string, escaped?: string, bare?: string) => {
        return single ?? escaped ?? expandVariables(double ?? bare ?? '');
      }),
    );

  function readLine(line: string): ShellCommand[] {
    const read: ShellCommand[] = [];
    let command: ShellCommand | undefined;
    for (const token of line.match(TOKEN) ?? []) {
      if (token.startsWith('#')) break;
      if (/^[;&|()]$/.test(token)) {
        command = undefined;
        continue;
      }
      if (!command) read.push((command = { words: [], values: [], forwardsArguments: false, folders: [] }));
      const [, name, value] = ASSIGNMENT.exec(token) ?? [];
      if (name !== undefined) {
        const expanded = expand(value ?? '');
        variables.set(name, expanded);
        command.values.push(expanded);
      } else if (FORWARDS_ARGUMENTS.test(token)) command.forwardsArguments = true;
      else if (command.words.length > 0 || !BEFORE_COMMAND.test(token)) command.words.push(expand(token));
      command.folders = folders();
    }
    commands.push(...read);
    return read;
  }

  for (let line of text.replaceAll('\\\n', ' ').split(/\r?\n/)) {
    if (/^\s*#/.test(line)) continue;
    for (let found; (found = INNERMOST_SUBSTITUTION.exec(line));) {
      const name = `_output${variables.size}`;
      variables.set(name, knownOutput(readLine(found[1] ?? found[2] ?? '')[0]));
      line = line.replace(found[0], () => `\${${name}}`);
    }
    readLine(line);
  }
  return commands;
}

/** What the commands print by which a script finds its own folder or a program. */
function knownOutput(command: ShellCommand | undefined): string {
  const [name, ...rest] = command?.words ?? [];
  const last = rest.at(-1) ?? '';
  if (name === 'dirname') return dirname(last);
  if (name === 'readlink' || name === 'realpath') return (isAbsolute(last) && realPath(last)) || last;
  if (name === 'cd' || name === 'echo') return rest.find((word) => !word.startsWith('-')) ?? '';
  if (name === 'which' || name === 'command') return findProgram(last, command?.folders ?? []) ?? '';
  return '';
}
