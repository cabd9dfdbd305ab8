import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute } from 'node:path';
import { realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { findProgram } from '../../process/find-program.js';
import { readProgram } from './program-file.js';

const TOKEN = /(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s"'\\;&|<>()])+|&&|\|\||[;&|()]/g;
const OPERATOR = /^[;&|()]+$/;
const WORD_PART = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)|([^"'\\]+)/g;
const VARIABLE = /\$(?:\{(\w+)(?:\[0\])?(?::?([-=])((?:[^{}]|\{\w+\})*)|(%\/\*))?\}|([A-Za-z_]\w*|\d))?/g;
const INNERMOST_SUBSTITUTION = /\$\(([^()]*)\)|`([^`]*)`/;
const ASSIGNMENT = /^(["']?)(\w+)=(.*)$/s;
const BEFORE_COMMAND = /^(?:if|then|elif|else|while|until|do|exec|env|export|local|readonly|!|\{)$/;
const OPENS_BLOCK = /^(?:if|case|for|while|until|\{)$/;
const CLOSES_BLOCK = /^(?:fi|esac|done|\})$/;
const MAX_SOURCED_FILES = 32;
export const FORWARDS_ARGUMENTS = /\$\{?[@*]|\$argv\b/;
/** Stands in a value for a part that only running the script would tell. No real value can hold it. */
export const UNKNOWN = '\0';

export interface ShellCommand {
  /** What stands before its program, such as `exec` or `export`. */
  keywords: string[];
  /** As far as they can be expanded without running anything. */
  words: string[];
  /** Each `NAME=value` in it. A value may hold `UNKNOWN`. */
  assignments: { name: string; value: string; wordsBefore: number }[];
  /** The script's own arguments are among its words. */
  forwardsArguments: boolean;
  /** It stands in a branch, a loop, a function or a subshell. */
  isConditional: boolean;
  /** It stands between braces, where `$@` is usually a function's arguments. */
  isInFunction: boolean;
  /** One of its words holds a part that is not known. */
  isComputed: boolean;
  /** The PATH that it runs with. */
  folders: string[];
}

export function knownPart(value: string): string {
  return value.replaceAll(UNKNOWN, '');
}

export function sourcedFile({ words: [program, file] }: ShellCommand): string | undefined {
  return program === '.' || program === 'source' ? file : undefined;
}

/**
 * The commands of a shell script and of the files that it sources, from every branch. The script is only read, so what
 * it computes stays unknown.
 */
export function shellCommands(script: string, text: string, env: Env): ShellCommand[] {
  const variables = new Map(Object.entries({ ...env, 0: script, BASH_SOURCE: script }));
  const commands: ShellCommand[] = [];
  const sourced = new Set<string>();
  const folders = (): string[] =>
    knownPart(variables.get('PATH') ?? '')
      .split(delimiter)
      .filter((path) => isAbsolute(path));
  const withHome = (word: string): string => word.replace(/^~(?=$|\/)/, () => variables.get('HOME') ?? homedir());

  const expandVariables = (part: string, isQuoted: boolean): string =>
    part.replace(
      VARIABLE,
      (_, braced?: string, operator?: string, fallback?: string, parent?: string, bare?: string) => {
        const name = braced ?? bare ?? '';
        const value = variables.get(name) ?? (fallback === undefined || /^\d/.test(name) ? UNKNOWN : '');
        if (fallback === undefined || knownPart(value)) return parent ? dirname(value) : value;
        const chosen = value + expandVariables(isQuoted ? fallback : withHome(fallback), isQuoted);
        if (operator === '=') variables.set(name, chosen);
        return chosen;
      },
    );
  const expand = (word: string): string =>
    (/^~(?:$|\/)/.test(word) ? withHome('~') : word.startsWith('~') ? `${UNKNOWN}~` : '') +
    word
      .replace(/^~/, '')
      .replace(WORD_PART, (_, single?: string, double?: string, escaped?: string, bare?: string) => {
        return single ?? escaped ?? expandVariables(double ?? bare ?? '', double !== undefined);
      });

  function addToken(command: ShellCommand, token: string): void {
    const { keywords, words, assignments } = command;
    const [, quote = '', name, rest = ''] = ASSIGNMENT.exec(token) ?? [];
    if (name !== undefined) {
      // In an argument of `env`, some shells expand a tilde and others do not.
      const dependsOnShell = rest.startsWith('~') && (keywords.includes('env') || words.length > 0);
      const value = expand(quote + rest) + (dependsOnShell && !/^#!.*\bbash\b/.test(text) ? UNKNOWN : '');
      const lasting = value + (command.isConditional ? UNKNOWN : '');
      variables.set(name, lasting);
      assignments.push({ name, value: lasting, wordsBefore: words.length });
    } else if (FORWARDS_ARGUMENTS.test(token)) command.forwardsArguments = true;
    else if (words.length === 0 && BEFORE_COMMAND.test(token)) keywords.push(token);
    else {
      const word = expand(token);
      command.isComputed ||= word.includes(UNKNOWN);
      words.push(knownPart(word));
      const value = variables.get(word);
      // `export NAME` hands on what `${NAME:=value}` gave it.
      if (keywords.includes('export') && value !== undefined) assignments.push({ name: word, value, wordsBefore: 0 });
    }
    command.folders = folders();
  }

  function readText(lines: string, isConditional: boolean): void {
    const open = { blocks: 0, braces: 0, subshells: 0, chain: false };

    function readLine(line: string): ShellCommand[] {
      const read: ShellCommand[] = [];
      let command: ShellCommand | undefined;
      for (const token of line.match(TOKEN) ?? []) {
        if (token.startsWith('#')) break;
        if (OPERATOR.test(token)) {
          if (command) finish(command);
          command = undefined;
          open.chain = /^(?:&&|\|\|?)$/.test(token) || (open.chain && token === '&');
          open.subshells = Math.max(0, open.subshells + Number(token === '(') - Number(token === ')'));
          continue;
        }
        const isFirst = !command?.words.length || command.words[0] === 'function';
        if (isFirst && OPENS_BLOCK.test(token)) open.blocks++;
        if (isFirst && CLOSES_BLOCK.test(token)) open.blocks = Math.max(0, open.blocks - 1);
        if (isFirst) open.braces = Math.max(0, open.braces + Number(token === '{') - Number(token === '}'));
        if (!command) read.push((command = emptyCommand()));
        command.isConditional = isConditional || open.chain || open.blocks + open.subshells > 0;
        command.isInFunction = open.braces > 0;
        addToken(command, token);
      }
      // A line that ends in `&&` goes on.
      if (!command) return read;
      finish(command);
      open.chain = false;
      return read;
    }

    function finish(command: ShellCommand): void {
      const file = sourcedFile(command);
      // `[ -f FILE ] && . FILE` is settled by whether the file can be read.
      const before = commands.findLast(({ words }) => words.length > 0)?.words ?? [];
      const isTested = before.includes(file ?? '') && open.blocks + Number(open.chain) === 1;
      commands.push(command);
      if (file === undefined || !isAbsolute(file) || sourced.has(file) || sourced.size >= MAX_SOURCED_FILES) return;
      sourced.add(file);
      readText(readProgram(file).text, isTested ? isConditional : command.isConditional);
    }

    for (let line of lines.replaceAll('\\\n', ' ').split(/\r?\n/)) {
      if (/^\s*#/.test(line)) continue;
      for (let found; (found = INNERMOST_SUBSTITUTION.exec(line));) {
        const name = `_output${variables.size}`;
        const around = { ...open };
        open.subshells++;
        variables.set(name, knownOutput(readLine(found[1] ?? found[2] ?? '')[0]));
        Object.assign(open, around);
        line = line.replace(found[0], () => `\${${name}}`);
      }
      readLine(line);
    }
  }

  readText(text, false);
  return commands;
}

function emptyCommand(): ShellCommand {
  const flags = { forwardsArguments: false, isConditional: false, isInFunction: false, isComputed: false };
  return { keywords: [], words: [], assignments: [], folders: [], ...flags };
}

/** What the commands print by which a script finds its own folder or a program. */
function knownOutput(command: ShellCommand | undefined): string {
  const [name, ...rest] = command?.words ?? [];
  const last = rest.at(-1) ?? '';
  const doubt = command?.isComputed ? UNKNOWN : '';
  if (name === 'dirname') return dirname(last) + doubt;
  if (name === 'readlink' || name === 'realpath') return ((isAbsolute(last) && realPath(last)) || last) + doubt;
  if (name === 'cd') return (rest.find((word) => !word.startsWith('-')) ?? '') + doubt;
  // What `echo` prints may go through a pipe.
  if (name === 'echo') return (rest.find((word) => !word.startsWith('-')) ?? '') + UNKNOWN;
  if (name === 'which' || name === 'command') return findProgram(last, command?.folders ?? []) ?? UNKNOWN;
  return UNKNOWN;
}
