import { integer } from '../config/setting-parsers.js';
import { projectRootOf } from '../git/locate.js';
import { DEFAULT_ROUNDS, MAX_ROUNDS } from '../workflows/solve/terms.js';
import type { SolveRequest } from '../workflows/solve/types.js';
import { AGENTS_OPTION, agentsOption } from './agents-option.js';
import { defineCommand, JSON_OPTION, ownHub, parseOption, type Command } from './command.js';
import { printWarning } from './output.js';
import { performCall } from './perform-call.js';
import { printReply } from './print-result.js';
import { promptFrom } from './prompt.js';
import { BACKGROUND_OPTION, EFFORT_OPTION, TIMEOUT_OPTION, timeoutOption } from './run-options.js';

export const command: Command = defineCommand({
  usage: '[PROMPT]',
  summary:
    'Have several agents attempt one task in private copies, check every patch, and recommend one. Exits with 3 if it recommends none.',
  options: {
    check: {
      type: 'string',
      multiple: true,
      value: 'COMMAND',
      help: "A command line that must pass, such as 'npm test'. Repeat it for several. By default those in .agent-hub.toml.",
    },
    agents: AGENTS_OPTION,
    rounds: {
      type: 'string',
      value: 'COUNT',
      help: `How often an agent is shown a failed check and may try again, from 0 to ${MAX_ROUNDS}. By default ${DEFAULT_ROUNDS}.`,
    },
    review: { type: 'boolean', help: 'Have the other agents review each passing patch.' },
    effort: EFFORT_OPTION,
    timeout: { ...TIMEOUT_OPTION, help: TIMEOUT_OPTION.help.replace('each agent', 'each turn and each check') },
    background: BACKGROUND_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals, tokens, hub: shared, signal }) {
    // Typing this command is the consent to write in private copies, and to run the checks.
    const hub = ownHub(shared, { write: true });
    const request: SolveRequest = {
      rounds: parseOption('rounds', options.rounds, integer(0, MAX_ROUNDS)),
      timeoutSeconds: timeoutOption(options.timeout, hub),
      agents: agentsOption(hub.agents, tokens, 'prompt'),
      prompt: await promptFrom(positionals),
      cwd: process.cwd(),
      check: options.check,
      review: options.review,
      effort: options.effort,
    };
    if (!options.json) warnOfSubfolder(request.cwd);
    return printReply(
      hub,
      await performCall(hub, { kind: 'solve', request }, signal, options.background),
      options.json,
    );
  },
});

/** Before any agent is paid, since one that may not edit the faulty file can only give up. */
function warnOfSubfolder(cwd: string): void {
  if (projectRootOf(cwd) === cwd) return;
  printWarning("The agents can change files only in this folder. Start from the repository's top to lift that.");
}
