import * as z from 'zod';
import { VERIFY_LEVELS } from '../config/agent-settings.js';
import type { Hub } from '../hub/hub.js';
import { MAX_MEMBERS } from '../runs/members.js';
import { REVIEW_TIMEOUT_SECONDS, SCOPES } from '../workflows/review/terms.js';
import { agents, background, cwd, shortText, timeoutSeconds } from './arguments.js';
import { callOrStartJob } from './call-or-job.js';
import { defineTool, type Tool } from './tool.js';

export function agentReview(hub: Hub): Tool {
  return defineTool({
    name: 'agent_review',
    description:
      "Have other agents review the git change under cwd (default: uncommitted). Another agent examines each finding, which gives its standing. Never changes the user's files.",
    input: z.object({
      cwd,
      scope: z.enum(SCOPES).optional().describe('all: branch and uncommitted'),
      ref: shortText.describe('Base branch, commit, A..B or runId'),
      paths: z.array(z.string()).max(100).optional(),
      focus: z.string().max(10_000).optional(),
      exclude: z.array(z.string().max(1000)).max(100).optional().describe('Globs'),
      verify: z
        .enum(VERIFY_LEVELS)
        .optional()
        .describe(`Default ${hub.settings.reviewVerify}. prove: the hub runs a test and a fix`),
      previous: shortText.describe('Earlier review\'s runId, or "last": tells fixed from open'),
      dismiss: z.array(z.string().max(40)).max(200).optional().describe('Its finding ids'),
      agents,
      min_reviewers: z.number().int().min(1).max(MAX_MEMBERS).optional(),
      effort: shortText,
      timeout_seconds: timeoutSeconds(hub, REVIEW_TIMEOUT_SECONDS),
      background,
    }),
    // Proving runs commands, though only in private copies.
    readOnly: !hub.settings.allowWrite,
    asksToWrite: ({ verify }) => verify === 'prove',
    openWorld: true,
    alwaysLoad: true,
    run({ timeout_seconds, min_reviewers, background, ...rest }, call) {
      const request = { ...rest, timeoutSeconds: timeout_seconds, minReviewers: min_reviewers };
      return callOrStartJob({ kind: 'review', request }, background, call);
    },
  });
}
