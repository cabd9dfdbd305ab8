import type { CallToolResult } from '@modelcontextprotocol/server';
import type { CallContext, Hub } from '../hub/hub.js';
import type { RunKind } from '../records/types.js';
import { preloadForRuns } from './preload.js';
import { jsonReply, type ToolCall } from './tool.js';

export type Work<Request> = (hub: Hub, request: Request, context: CallContext) => Promise<object>;

/** Does the work that `load` gives, here or in a job's worker, and fits the result into one reply. */
export async function callOrStartJob<Request extends object>(
  kind: RunKind,
  load: () => Promise<Work<Request>>,
  request: Request,
  background: boolean | undefined,
  call: ToolCall,
): Promise<CallToolResult> {
  const { hub } = call;
  await preloadForRuns();
  const { fitResult } = await import('./results/fit-result.js');
  const startJob: Work<Request> = async () => (await import('../workflows/jobs.js')).startJob(hub, kind, request);
  const work = background ? startJob : await load();
  const result = await work(hub, request, call);
  return jsonReply(fitResult(result, call.maxResultChars));
}
