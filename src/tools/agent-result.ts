import * as z from 'zod';
import { runId } from './arguments.js';
import { loadQuery } from './preload.js';
import { jsonReply } from './replies.js';
import { defineTool, type Tool } from './tool.js';

const MAX_RUNS = 32;

export function agentResult(): Tool {
  return defineTool({
    name: 'agent_result',
    description:
      'Get or wait for one run or several, also from an earlier session. Without run_id, lists recent runs. Long parts come in pages.',
    input: z.object({
      run_id: z.union([runId, z.array(runId).max(MAX_RUNS)]).optional(),
      wait_seconds: z.number().min(0).max(3600).optional().describe('0 (default) to 3600'),
      part: z.enum(['summary', 'answer', 'diff', 'events']).optional(),
      offset: z.number().int().min(0).optional().describe('A nextOffset'),
    }),
    readOnly: true,
    openWorld: false,
    alwaysLoad: true,
    async run({ run_id: runIds, wait_seconds: waitSeconds = 0, part = 'summary', offset }, call) {
      const { queryResults } = await loadQuery();
      const hub = { ...call.hub, settings: { ...call.hub.settings, maxResultChars: call.maxResultChars } };
      return jsonReply(await queryResults(hub, { runIds, waitSeconds, part, offset }, call));
    },
  });
}
