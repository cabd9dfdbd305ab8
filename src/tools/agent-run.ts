import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { cwd, mode, prompt } from './arguments.js';
import { runOneAgent, runOptions, runToolHints } from './run-tool.js';
import { defineTool, type Tool } from './tool.js';

export function agentRun(hub: Hub): Tool {
  return defineTool({
    name: 'agent_run',
    description:
      'Give any agent a task; read-only by default. With workspace_write and isolation worktree it edits a private copy, for agent_apply.',
    input: z.object({ agent: z.enum(hub.agents.names), prompt, cwd, mode, ...runOptions(hub) }),
    ...runToolHints(hub),
    asksToWrite: (args) => args.mode === 'workspace_write',
    run: (args, call) =>
      runOneAgent(args, { agent: args.agent, mode: args.mode ?? 'read_only', mayFallBack: true }, call),
  });
}
