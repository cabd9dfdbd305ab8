import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { agents, background, cwd, prompt, shortText, timeoutSeconds } from './arguments.js';
import { callOrStartJob } from './call-or-job.js';
import { defineTool, type Tool } from './tool.js';

export function agentCompare(hub: Hub): Tool {
  return defineTool({
    name: 'agent_compare',
    description:
      'Ask several agents (default: two of those installed) one question about a directory, and get their independent answers, unranked. Always read-only.',
    input: z.object({
      prompt,
      cwd,
      agents,
      codex_model: shortText,
      opencode_model: shortText,
      parallel: z.boolean().optional().describe('Default true'),
      timeout_seconds: timeoutSeconds(hub),
      background,
    }),
    readOnly: true,
    openWorld: true,
    alwaysLoad: true,
    run(args, call) {
      const request = {
        prompt: args.prompt,
        cwd: args.cwd,
        agents: args.agents,
        models: { codex: args.codex_model, opencode: args.opencode_model },
        parallel: args.parallel,
        timeoutSeconds: args.timeout_seconds,
      };
      return callOrStartJob({ kind: 'compare', request }, args.background, call);
    },
  });
}
