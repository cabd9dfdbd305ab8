import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { runId } from './arguments.js';
import { jsonReply } from './replies.js';
import { defineTool, type Tool } from './tool.js';

export function agentApply({ settings }: Hub): Tool {
  return defineTool({
    name: 'agent_apply',
    description:
      "Merge (default) a worktree run's patch, or a solve's winner, into the user's files, wholly or not at all; discard it; or undo an apply. Read its diff with agent_result first.",
    input: z.object({ run_id: runId, action: z.enum(['apply', 'discard', 'undo']).optional() }),
    readOnly: !settings.allowWrite,
    destructive: true,
    openWorld: false,
    async run({ run_id: id, action = 'apply' }, { hub, maxResultChars }) {
      const [{ applyRunOrSolve }, { fitResult }] = await Promise.all([
        import('../workflows/history/apply-solve.js'),
        import('./results/fit-result.js'),
      ]);
      return jsonReply(fitResult(await applyRunOrSolve(hub, id, action), maxResultChars));
    },
  });
}
