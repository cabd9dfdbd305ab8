import * as z from 'zod';
import { Mode } from '../records/schemas.js';

export const RunRequest = z.object({
  agent: z.string(),
  prompt: z.string(),
  /** Without it the agent runs read-only in an empty directory of the hub's, which needs no allowed root. */
  cwd: z.string().optional(),
  mode: Mode,
  model: z.string().optional(),
  effort: z.string().optional(),
  sessionId: z.string().optional(),
  /** One of the CLI's own named agents, which lends its prompt and model. */
  persona: z.string().optional(),
  timeoutSeconds: z.number().optional(),
  outputMode: z.enum(['final', 'events']).optional(),
  isolation: z.enum(['none', 'worktree']).optional(),
  /** Names the run in progress messages and records; the agent's name by default. */
  label: z.string().optional(),
  /** What the member does in this run, such as examining. It is shown after the label. */
  role: z.string().optional(),
  /** A member of AGENT_FALLBACK may stand in. A workflow's runs have seats instead. */
  mayFallBack: z.boolean().optional(),
  /** For `doctor --prove`: the CLI talks to this loopback server in place of its provider. */
  scriptedModelUrl: z.string().optional(),
});
export type RunRequest = z.infer<typeof RunRequest>;
