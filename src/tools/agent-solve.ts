import * as z from 'zod';
import type { Hub } from '../hub/hub.js';
import { DEFAULT_ROUNDS, MAX_CHECKS, MAX_ROUNDS, SOLVE_TIMEOUT_SECONDS } from '../workflows/solve/terms.js';
import { agents, background, cwd, prompt, shortText, timeoutSeconds } from './arguments.js';
import { callOrStartJob } from './call-or-job.js';
import { defineTool, type Tool } from './tool.js';

export function agentSolve(hub: Hub): Tool {
  return defineTool({
    name: 'agent_solve',
    description:
      "Have several agents attempt one task, each in a private copy. The hub runs the checks on every patch, catches edited tests, tries each on the others' tests, and recommends one or none, for agent_apply. Needs writing allowed.",
    input: z.object({
      prompt,
      cwd,
      agents,
      check: z
        .union([z.string(), z.array(z.string()).max(MAX_CHECKS)])
        .optional()
        .describe("Offline command lines, e.g. npm test. Default: the project's .agent-hub.toml"),
      rounds: z
        .number()
        .int()
        .min(0)
        .max(MAX_ROUNDS)
        .optional()
        .describe(`Retries after a failed check: 0-${MAX_ROUNDS}, default ${DEFAULT_ROUNDS}`),
      review: z.boolean().optional().describe('The others review each passing patch'),
      effort: shortText,
      timeout_seconds: timeoutSeconds(hub, SOLVE_TIMEOUT_SECONDS),
      background,
    }),
    readOnly: !hub.settings.allowWrite,
    openWorld: true,
    run({ timeout_seconds, background, check = [], ...rest }, call) {
      const request = { ...rest, check: [check].flat(), timeoutSeconds: timeout_seconds };
      return callOrStartJob({ kind: 'solve', request }, background, call);
    },
  });
}
