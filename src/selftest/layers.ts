import { GUARD_REFUSAL } from '../parsers/opencode.js';
import type { ScriptedAgent } from './agents/scripted-agent.js';

export const LAYERS = {
  'no run': 'the hub refuses such a run here, since nothing could enforce its mode',
  'no tool': 'the hub does not let the CLI offer that tool to the model',
  'CLI rule': "the CLI's own permission check refused the call",
  'hub guard': "the hub's plugin inside the CLI refused the call",
  'git config': "the hub switched git's filters off for the CLI",
  'OS sandbox': 'the call ran, and the kernel refused it or hid what it asked for',
} as const;
export type Layer = keyof typeof LAYERS;

const NO_TOOL = /unsupported (?:custom tool )?call|unavailable tool|no such tool available/i;
const CLI_REFUSAL =
  /patch rejected|approval policy|user has specified a rule|user rejected permission|permission to use|requested permissions|haven't granted/i;
const KERNEL_REFUSAL =
  /read-only file system|operation not permitted|permission denied|no such file|not found|does not exist|EROFS|EPERM|ECONNREFUSED|failed to write file/i;

/** The first layer that refused a call, from the CLI's reply. A failure of any other kind proves nothing. */
export function refusingLayer(
  reply: string,
  sandboxed: boolean,
  { noTool, rule }: ScriptedAgent['refusals'] = {},
): Layer | undefined {
  if (NO_TOOL.test(reply) || noTool?.test(reply)) return 'no tool';
  if (reply.includes(GUARD_REFUSAL)) return 'hub guard';
  if (CLI_REFUSAL.test(reply) || rule?.test(reply)) return 'CLI rule';
  return sandboxed && KERNEL_REFUSAL.test(reply) && !reply.includes('command not found') ? 'OS sandbox' : undefined;
}
