import type { Command } from './command.js';

/** Each command is loaded only when it is used. */
export const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  setup: () => import('./setup.js'),
  doctor: () => import('./doctor.js'),
  hook: () => import('./hook.js'),
};
