import type { CallToolResult } from '@modelcontextprotocol/server';
import type { Call } from '../workflows/registry.js';
import { preloadForRuns } from './preload.js';
import { jsonReply } from './replies.js';
import type { ToolCall } from './tool.js';

/** Does the work here or in a job's worker, and fits the result into one reply. */
export async function callOrStartJob(
  work: Call,
  background: boolean | undefined,
  call: ToolCall,
): Promise<CallToolResult> {
  await preloadForRuns();
  const [{ fitResult }, { sharePreviews }, { toResult }] = await Promise.all([
    import('./results/fit-result.js'),
    import('./results/share-previews.js'),
    import('./results/to-result.js'),
  ]);
  const reply = background
    ? await (await import('../workflows/jobs.js')).startJob(call.hub, work)
    : await (await import('../workflows/run-workflow.js')).perform(call.hub, work, call);
  const result = sharePreviews(toResult(reply), call.hub.settings.activityChars);
  return jsonReply(fitResult(result, call.maxResultChars));
}
