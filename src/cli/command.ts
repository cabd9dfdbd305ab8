import { parseArgs, type ParseArgsConfig } from 'node:util';
import { HubError, messageOf } from '../common/errors.js';
import { oneLine } from '../common/text.js';
import { nearestName } from '../config/nearest-name.js';
import { projectRootOf } from '../git/locate.js';
import type { Hub } from '../hub/hub.js';
import { repositoryRoots } from './repository-roots.js';

const MAX_SHOWN_OPTION_CHARS = 60;

export interface Option {
  type: 'string' | 'boolean';
  multiple?: boolean;
  short?: string;
  /** Stands for the value in the help text, such as `DIR`. */
  value?: string;
  help: string;
}

type OptionValue<Declared extends Option> = Declared['type'] extends 'boolean'
  ? boolean
  : Declared['multiple'] extends true
    ? string[]
    : string;

export type Token = NonNullable<ReturnType<typeof parseArgs>['tokens']>[number];

export interface Invocation<Options extends Record<string, Option>> {
  options: { [Name in keyof Options]?: OptionValue<Options[Name]> };
  positionals: string[];
  /** The options and the positionals in the order in which they were typed. */
  tokens: Token[];
  /** The hub as the settings describe it. `ownHub` adds what a person's own command allows. */
  hub: Hub;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
}

export interface Command<Options extends Record<string, Option> = Record<string, Option>> {
  /** What follows the command's name, such as `RUN --out FILE`. */
  usage: string;
  summary: string;
  options: Options;
  /** Resolves to the exit code. A thrown HubError is printed with its hint. */
  run(invocation: Invocation<Options>): Promise<number> | number;
}

export const USAGE_EXIT_CODE = 2;
/** The work was done, and its verdict is bad. A script can tell that from work that could not run. */
export const VERDICT_EXIT_CODE = 3;

export const JSON_OPTION = { type: 'boolean', help: 'Print the result as JSON.' } as const satisfies Option;

export function defineCommand<const Options extends Record<string, Option>>(command: Command<Options>): Command {
  return command;
}

export function parseCommandLine(
  command: Command,
  args: string[],
): Pick<Invocation<Record<string, Option>>, 'options' | 'positionals' | 'tokens'> {
  const options: ParseArgsConfig['options'] = command.options;
  const unknown = parseArgs({ args, options, strict: false, tokens: true }).tokens.find(
    (token) => token.kind === 'option' && !Object.hasOwn(options, token.name),
  );
  if (unknown?.kind === 'option') throw unknownOption(unknown.rawName, Object.keys(options));
  try {
    const { values, positionals, tokens } = parseArgs({ args, options, allowPositionals: true, tokens: true });
    return { options: values as Record<string, string>, positionals, tokens };
  } catch (error) {
    throw usageError(messageOf(error));
  }
}

function unknownOption(typed: string, names: string[]): HubError {
  const meant = nearestName(typed.toLowerCase(), ['--help', ...names.map((name) => `--${name}`)], 2);
  const advice = meant ? `Did you mean ${meant}?` : 'Put -- before a text that begins with a dash.';
  return usageError(`There is no option ${oneLine(typed, MAX_SHOWN_OPTION_CHARS)}. ${advice}`);
}

/** Reads an option's value with one of the parsers for settings. */
export function parseOption<Value>(
  name: string,
  typed: string | undefined,
  parse: (text: string) => Value,
): Value | undefined {
  try {
    return typed === undefined ? undefined : parse(typed.trim());
  } catch (error) {
    throw usageError(`--${name} is not valid: ${messageOf(error)}.`);
  }
}

export function usageError(message: string): HubError {
  return new HubError('invalid_argument', message, 'Add --help to see how the command is used.');
}

/**
 * The person's own command allows the current directory and its repository. Writing takes an explicit flag, whatever
 * the settings say, and a run writes only below its own directory.
 */
export function ownHub(hub: Hub, { write = false, directory = process.cwd() } = {}): Hub {
  const allowedRoots = [...hub.settings.allowedRoots, ...new Set([directory, ...repositoryRoots(directory)])];
  return { ...hub, settings: { ...hub.settings, allowedRoots, allowWrite: write } };
}

/** The commands about earlier runs see those of the whole repository, from any folder in it. */
export function recordsHub(hub: Hub, { write = false, directory = process.cwd() } = {}): Hub {
  return ownHub(hub, { write, directory: projectRootOf(directory) });
}
