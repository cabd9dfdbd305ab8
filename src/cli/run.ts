import { AGENT_NAMES } from '../agents/table.js';
import { isAgentMember, parseMember } from '../runs/members.js';
import type { RunRequest } from '../runs/request.js';
import { defineCommand, JSON_OPTION, ownHub, usageError, type Command } from './command.js';
import { performCall } from './perform-call.js';
import { printReply } from './print-result.js';
import { promptFrom } from './prompt.js';
import { BACKGROUND_OPTION, EFFORT_OPTION, TIMEOUT_OPTION, timeoutOption } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'AGENT [PROMPT]',
  summary: `Give one agent (${AGENT_NAMES.join(', ')}) a task in the current directory. What is piped in is added to the prompt.`,
  options: {
    write: { type: 'boolean', help: 'Let the agent change files. Without this it is read-only.' },
    worktree: { type: 'boolean', help: 'With --write: work in a private copy, and leave a patch for `apply`.' },
    model: { type: 'string', short: 'm', value: 'MODEL', help: "The CLI's own default if left out." },
    effort: EFFORT_OPTION,
    session: { type: 'string', value: 'ID', help: 'Continue this session.' },
    timeout: TIMEOUT_OPTION,
    background: BACKGROUND_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals: [name, ...words], hub: shared, signal }) {
    if (name === undefined) throw usageError(`Name an agent: ${AGENT_NAMES.join(', ')}.`);
    if (options.worktree && !options.write) throw usageError('--worktree is for changing files, so it needs --write.');
    const hub = ownHub(shared, { write: options.write });
    // The file that cannot be read may declare this agent.
    if (hub.refusal && !isAgentMember(hub.agents, name)) throw hub.refusal;
    const { agent, model } = parseMember(hub.agents, name);
    const request: RunRequest = {
      agent,
      timeoutSeconds: timeoutOption(options.timeout, hub),
      prompt: await promptFrom(words),
      cwd: process.cwd(),
      mode: options.write ? 'workspace_write' : 'read_only',
      isolation: options.worktree ? 'worktree' : undefined,
      model: options.model ?? model,
      effort: options.effort,
      sessionId: options.session,
      mayFallBack: true,
    };
    return printReply(hub, await performCall(hub, { kind: 'run', request }, signal, options.background), options.json);
  },
});
