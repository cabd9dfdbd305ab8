import type { Env } from '../../config/setting.js';
import { UNKNOWN, type ShellCommand } from './shell-script.js';

const DECLARES = /^(?:declare|typeset)$/;
const STARTS_NOTHING = /^(?:echo|printf|logger|for|case|set|test|\[\[?)$/;
const IS_ENV = /(?:^|\/)env$/;
/** These set a variable that they are given by name. `set` and `setenv` do so in fish and csh. */
const SETS_BY_NAME = /^(?:read|for|set|setenv|eval)$/;

/**
 * What a script's `commands` change in the environment of the programs that get its arguments. Undefined stands for a
 * variable that is removed, and a value that holds `UNKNOWN` cannot be told without running the script.
 */
export function exportedBy(commands: ShellCommand[], env: Env): Env {
  const values = new Map<string, string | undefined>();
  const exported = new Set(Object.keys(env));
  const starts: Env[] = [];
  const starting = startingCommands(commands);
  let exportsAll = false;
  const markUnknown = (name: string): void => {
    values.set(name, UNKNOWN);
    exported.add(name);
  };

  for (const command of commands) {
    const { keywords, words, assignments, isConditional } = command;
    const [program = '', ...rest] = words;
    const removed = isConditional ? UNKNOWN : undefined;
    if (starting.includes(command)) {
      const inherited = Object.fromEntries([...values].filter(([name]) => exported.has(name)));
      starts.push({ ...inherited, ...givenTo(command, { ...env, ...inherited }) });
    } else if (keywords.includes('export') || DECLARES.test(program) || words.length === 0) {
      const exports =
        keywords.includes('export') || (DECLARES.test(program) && rest.some((word) => /^-\w*x/.test(word)));
      for (const { name, value } of assignments) values.set(name, value);
      if (exports || exportsAll)
        for (const name of [...words, ...assignments.map(({ name }) => name)]) exported.add(name);
    } else if (command.isInFunction && command.forwardsArguments) {
      for (const { name } of assignments) markUnknown(name);
    } else if (program === 'unset') {
      for (const name of rest) values.set(name, removed);
    } else if (program === 'set' && rest.some((word) => /^(?:-\w*a\w*|allexport)$/.test(word))) {
      exportsAll = true;
    } else if (SETS_BY_NAME.test(program)) {
      [...rest, ...assignments.map(({ name }) => name)].forEach(markUnknown);
    }
  }
  return agreedBy(starts, env);
}

/** The commands that hand the script's arguments to a program, and do not merely log them or loop over them. */
export function startingCommands(commands: ShellCommand[]): ShellCommand[] {
  const all = commands.filter(
    ({ forwardsArguments, words: [program] }) =>
      forwardsArguments && program !== undefined && !STARTS_NOTHING.test(program),
  );
  // A sourced file such as nvm's is full of functions that pass their own arguments on.
  const plain = all.filter(({ isInFunction, keywords }) => !isInFunction || keywords.includes('exec'));
  return plain.length > 0 ? plain : all;
}

/** What `NAME=value program` or `env` sets for one program. Another, such as `sudo`, may or may not pass a value on. */
function givenTo({ keywords, words, assignments }: ShellCommand, env: Env): Env {
  const envAt = keywords.includes('env') ? 0 : words.findIndex((word) => IS_ENV.test(word)) + 1 || undefined;
  const given: Record<string, string | undefined> = {};
  let end = envAt ?? 0;
  for (; envAt !== undefined && words[end]?.startsWith('-'); end++) {
    const option = words[end] ?? '';
    const [unsets, name] = /^(?:-u|--unset=?)(\w*)$/.exec(option) ?? [];
    if (unsets) given[name || (words[++end] ?? '')] = undefined;
    else if (/^(?:-i?|--ignore-environment)$/.test(option)) for (const each in env) given[each] = undefined;
  }
  for (const { name, value, wordsBefore } of assignments) given[name] = wordsBefore <= end ? value : UNKNOWN;
  return given;
}

/** A script may start the CLI in several branches. A variable is known only where they all agree. */
function agreedBy(starts: Env[], env: Env): Env {
  const names = new Set(starts.flatMap((start) => Object.keys(start)));
  return Object.fromEntries(
    [...names].map((name) => {
      const [first, ...others] = starts.map((start) => (name in start ? start[name] : env[name]));
      return [name, others.every((value) => value === first) ? first : UNKNOWN];
    }),
  );
}
