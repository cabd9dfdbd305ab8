import type { CompareRequest } from '../workflows/compare/workflow.js';
import { AGENTS_OPTION, agentsOption } from './agents-option.js';
import { defineCommand, JSON_OPTION, ownHub, type Command } from './command.js';
import { performCall } from './perform-call.js';
import { printReply } from './print-result.js';
import { promptFrom } from './prompt.js';
import { BACKGROUND_OPTION, TIMEOUT_OPTION, timeoutOption } from './run-options.js';

export const command: Command = defineCommand({
  usage: '[PROMPT]',
  summary:
    'Ask several agents one question about the current directory, read-only. What is piped in is added to the prompt.',
  options: {
    agents: AGENTS_OPTION,
    sequential: { type: 'boolean', help: 'Ask one after the other.' },
    timeout: TIMEOUT_OPTION,
    background: BACKGROUND_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals, tokens, hub: shared, signal }) {
    const hub = ownHub(shared);
    const request: CompareRequest = {
      timeoutSeconds: timeoutOption(options.timeout, hub),
      agents: agentsOption(hub.agents, tokens, 'prompt'),
      prompt: await promptFrom(positionals),
      cwd: process.cwd(),
      parallel: !options.sequential,
    };
    return printReply(
      hub,
      await performCall(hub, { kind: 'compare', request }, signal, options.background),
      options.json,
    );
  },
});
