import { MIN_TIMEOUT_SECONDS } from '../config/agent-settings.js';
import { integer } from '../config/setting-parsers.js';
import type { Hub } from '../hub/hub.js';
import { parseOption, usageError, type Option } from './command.js';

export const TIMEOUT_OPTION = {
  type: 'string',
  value: 'SECONDS',
  help: `Time limit for each agent, from ${MIN_TIMEOUT_SECONDS} to AGENT_MAX_TIMEOUT_SECONDS.`,
} as const satisfies Option;
export const BACKGROUND_OPTION = { type: 'boolean', help: 'Start a job and print its id.' } as const satisfies Option;
export const EFFORT_OPTION = {
  type: 'string',
  value: 'LEVEL',
  help: 'Reasoning effort, such as low or high.',
} as const satisfies Option;

export function timeoutOption(typed: string | undefined, { settings }: Hub): number | undefined {
  return parseOption('timeout', typed, integer(MIN_TIMEOUT_SECONDS, settings.maxTimeoutSeconds));
}

export function runNameFrom(positionals: string[]): string {
  const [name] = positionals;
  if (name === undefined || positionals.length > 1)
    throw usageError('Name one run, by its id or as `last`. `local-agent-hub runs` lists them.');
  return name;
}
