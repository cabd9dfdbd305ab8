import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { cwd, prompt, shortText } from './arguments.js';
import { runOneAgent, runOptions, runToolHints } from './run-tool.js';
import { defineTool, type Tool } from './tool.js';

export function opencodeRun(hub: Hub): Tool {
  return defineTool({
    name: 'opencode_run',
    description:
      'Give OpenCode a task in a directory and get its answer, on any model it has (provider/model). Read-only, with no shell, unless auto_approve.',
    input: z.object({
      prompt,
      cwd,
      agent: shortText.describe('Named agent; lends prompt and model'),
      auto_approve: z.boolean().optional().describe('Allow edits'),
      ...runOptions(hub),
    }),
    ...runToolHints(hub),
    asksToWrite: (args) => args.auto_approve === true,
    run(args, call) {
      const mode = args.auto_approve ? 'workspace_write' : 'read_only';
      return runOneAgent(args, { agent: 'opencode', mode, persona: args.agent }, call);
    },
  });
}
