import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { REVIEW_TIMEOUT_SECONDS, SCOPES } from '../workflows/review/terms.js';
import { agents, background, cwd, shortText, timeoutSeconds } from './arguments.js';
import { callOrStartJob } from './call-or-job.js';
import { defineTool, type Tool } from './tool.js';

export function agentReview(hub: Hub): Tool {
  return defineTool({
    name: 'agent_review',
    description:
      'Have other agents review the git change under cwd (default: uncommitted). Gives merged findings; each citation is checked, the claim is not. Read-only.',
    input: z.object({
      cwd,
      scope: z.enum(SCOPES).optional(),
      ref: shortText.describe('Base branch, or the commit'),
      paths: z.array(z.string()).max(100).optional(),
      focus: z.string().max(10_000).optional(),
      agents,
      timeout_seconds: timeoutSeconds(hub, REVIEW_TIMEOUT_SECONDS),
      background,
    }),
    readOnly: true,
    openWorld: true,
    alwaysLoad: true,
    run({ timeout_seconds, background, ...rest }, call) {
      const request = { ...rest, timeoutSeconds: timeout_seconds };
      return callOrStartJob({ kind: 'review', request }, background, call);
    },
  });
}
