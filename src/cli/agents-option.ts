import { existsSync } from 'node:fs';
import type { AgentTable } from '../agents/table.js';
import { HubError } from '../common/errors.js';
import { isAgentMember } from '../runs/members.js';
import type { Option, Token } from './command.js';
import { printWarning } from './output.js';

export const AGENTS_OPTION = {
  type: 'string',
  multiple: true,
  value: 'LIST',
  help: 'Who takes part: NAME or NAME:MODEL, comma-separated. By default AGENT_DEFAULT_AGENTS, or two that are installed.',
} as const satisfies Option;

/** Names that were typed after the value of `--agents` with a space, and so were read as positionals. */
interface StrayNames {
  names: string[];
  /** The option as it was probably meant. */
  meant: string;
  /** Other words follow them, with which they would make up a prompt that was typed without quotes. */
  mayBeginPrompt: boolean;
}

/** The members in `--agents`, for a command whose positionals are `rest`. It refuses a space in place of a comma. */
export function agentsOption(agents: AgentTable, tokens: Token[], rest: 'prompt' | 'paths'): string[] | undefined {
  const members: string[] = [];
  for (const [index, token] of tokens.entries()) {
    if (token.kind !== 'option' || token.name !== 'agents') continue;
    const { value = '' } = token;
    const stray = findStrayNames(agents, value, tokens, index);
    if (stray) (rest === 'prompt' ? checkAsPrompt : checkAsPaths)(stray);
    members.push(...value.split(',').flatMap((entry) => splitQuotedList(agents, entry)));
  }
  return members.length > 0 ? members : undefined;
}

/** In quotes, names with spaces between them can be nothing but a list. */
function splitQuotedList(agents: AgentTable, entry: string): string[] {
  const words = entry.trim().split(/\s+/);
  return words.every((word) => isAgentMember(agents, word)) ? words : [entry];
}

function findStrayNames(agents: AgentTable, value: string, tokens: Token[], index: number): StrayNames | undefined {
  const entriesOf = (word: string): string[] => word.split(',').filter(Boolean);
  const names: string[] = [];
  for (const token of tokens.slice(index + 1)) {
    // A colon at the end is that of a sentence, and not the one before a model.
    if (token.kind !== 'positional' || !/^\S*[^\s:]$/.test(token.value)) break;
    if (!entriesOf(token.value).every((entry) => isAgentMember(agents, entry))) break;
    names.push(token.value);
  }
  if (names.length === 0) return undefined;
  const next = tokens[index + 1 + names.length];
  return {
    names,
    meant: `--agents ${[value, ...names].flatMap(entriesOf).join(',')}`,
    mayBeginPrompt: next?.kind === 'positional' && next.value !== '-' && !/\s/.test(next.value) && !value.endsWith(','),
  };
}

function checkAsPrompt(stray: StrayNames): void {
  if (!stray.mayBeginPrompt) throw missingComma(stray, 'part of the prompt', 'put -- before it');
  printWarning(`"${stray.names.join(' ')}" is read as part of the prompt. For several agents, write ${stray.meant}.`);
}

function checkAsPaths(stray: StrayNames): void {
  if (!stray.names.every((name) => existsSync(name))) throw missingComma(stray, 'a path', 'begin it with ./');
}

function missingComma({ names, meant }: StrayNames, readAs: string, escape: string): HubError {
  return new HubError(
    'invalid_argument',
    `--agents takes commas and no spaces between its names, so "${names.join(' ')}" would be ${readAs}.`,
    `Write ${meant} instead. If it is ${readAs}, ${escape}.`,
  );
}
