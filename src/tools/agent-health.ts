import * as z from 'zod';
import { jsonReply } from './replies.js';
import { defineTool, type Tool } from './tool.js';

export function agentHealth(): Tool {
  return defineTool({
    name: 'agent_health',
    description: 'Which agents are installed, the allowed roots, and whether writing is allowed. No model call.',
    input: z.object({}),
    readOnly: true,
    openWorld: false,
    run: async (_, { hub, signal }) => jsonReply(await (await import('../runs/health.js')).health(hub, signal)),
  });
}
