import { basename, isAbsolute, resolve } from 'node:path';
import { realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { readProgram } from './program-file.js';
import { exportedBy, startingCommands } from './shell-exports.js';
import { shellCommands, sourcedFile, UNKNOWN, type ShellCommand } from './shell-script.js';
import { startsAnotherProgram, type Trace } from './trace.js';

/**
 * What the wrappers of a trace change in `env` on the way to the CLI, in the form that `exportedBy` gives. Where a file
 * cannot be read as a shell script, only the `watched` names are looked for in it.
 */
export function wrapperVariables(trace: Trace, env: Env, watched: string[]): Env {
  const left = new Set(trace.programs.keys());
  const sourced = new Set<string | undefined>();

  function follow(path: string, given: Env): Env {
    left.delete(path);
    const real = realPathOrGiven(path);
    if (!startsAnotherProgram(real)) return {};
    const { kind, text } = readProgram(real);
    if (kind !== 'shell') return unknown(watched.filter((name) => setsInCode(text, name)));

    const commands = shellCommands(real, text, given);
    for (const command of commands) sourced.add(sourcedFile(command));
    const changes = exportedBy(commands, given);
    const starts = startingCommands(commands);
    for (const next of starts.flatMap(({ words }) => words).flatMap((word) => programNamed(word, left) ?? [])) {
      const further = left.has(next) ? follow(next, { ...given, ...changes }) : {};
      Object.assign(changes, starts.length === 1 ? further : unknown(Object.keys(further)));
    }
    return changes;
  }

  const [start] = left;
  const changes = start === undefined ? {} : follow(start, env);
  // A file that is named and not sourced may be loaded by `export $(cat FILE)`, `eval` or a program like dotenv.
  const others = [...trace.inputs].filter((file) => !sourced.has(file)).map((file) => readProgram(file).text);
  const isListed = (name: string): boolean =>
    others.some((text) => new RegExp(`^\\s*(?:export\\s+)?${name}=`, 'm').test(text));
  return { ...changes, ...unknown(watched.filter(isListed)) };
}

/** The program of a shell script that only sets variables and then starts it with the arguments unchanged. */
export function plainlyStarted(trace: Trace, env: Env): { program: string; variables: Env } | undefined {
  const [start = '', ...others] = trace.programs.keys();
  const real = realPathOrGiven(start);
  const { kind, text } = readProgram(real);
  const commands = kind === 'shell' ? shellCommands(real, text, env) : [];
  const last = commands.pop();
  if (!last || startingCommands([last]).length === 0 || last.words.length > 1 || !commands.every(onlySetsVariables))
    return undefined;
  const variables = exportedBy([...commands, last], env);
  const program = programNamed(last.words[0] ?? '', new Set(others));
  const isKnown = !last.isConditional && !last.isComputed && !Object.values(variables).join().includes(UNKNOWN);
  return isKnown && program !== undefined ? { program, variables } : undefined;
}

function onlySetsVariables(command: ShellCommand): boolean {
  const { keywords, words, isComputed } = command;
  // `set --` changes the arguments.
  if (isComputed || command.forwardsArguments || words.includes('--')) return false;
  const file = sourcedFile(command);
  if (file !== undefined) return isAbsolute(file);
  return keywords.includes('export') || ['set', 'unset', undefined].includes(words[0]);
}

function programNamed(word: string, programs: Set<string>): string | undefined {
  return [...programs].find((path) => (isAbsolute(word) ? path === resolve(word) : basename(path) === word));
}

/** As JavaScript, Python or a compiled wrapper would give the variable a value. */
function setsInCode(text: string, name: string): boolean {
  // In a binary the name stands alone, and many a one reads HOME.
  if (name !== 'HOME' && text.includes(`\0${name}\0`)) return true;
  const assigned = `\\b${name}["'\\]}]*\\s*(?:(?:\\?\\?|\\|\\|)?=(?!=)|:)`;
  return new RegExp(`${assigned}|(?:--set\\S*\\s+|(?:setenv|putenv|setdefault)\\()["']?${name}\\b`).test(text);
}

function unknown(names: string[]): Env {
  return Object.fromEntries(names.map((name) => [name, UNKNOWN]));
}
