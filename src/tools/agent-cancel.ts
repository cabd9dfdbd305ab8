import * as z from 'zod';
import { runId } from './arguments.js';
import { loadCancel } from './preload.js';
import { jsonReply } from './replies.js';
import { defineTool, type Tool } from './tool.js';

export function agentCancel(): Tool {
  return defineTool({
    name: 'agent_cancel',
    description: 'Stop a queued or running run. Its partial answer and session are kept.',
    input: z.object({ run_id: runId }),
    readOnly: false,
    openWorld: false,
    run: async (args, { hub }) => jsonReply(await (await loadCancel()).cancelRun(hub, args.run_id)),
  });
}
