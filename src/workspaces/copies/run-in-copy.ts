import type { Hub } from '../../hub/hub.js';
import { runConfined, type CommandOutcome, type CommandRequest } from '../../process/sandbox/confined-command.js';
import { confinementOf } from './command-access.js';
import type { PrivateCopy } from './copy.js';

/**
 * Runs a command in the copy's `cwd`, confined so that it can change nothing but the copy. The caller checks the write
 * gate, and redacts the output before it is stored or shown.
 */
export function runInCopy(hub: Hub, copy: PrivateCopy, request: CommandRequest): Promise<CommandOutcome> {
  return runConfined(request, confinementOf(hub, copy));
}
