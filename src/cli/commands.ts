import type { Command } from './command.js';

/** Each command is loaded only when it is used. */
export const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  run: () => import('./run.js'),
  compare: () => import('./compare.js'),
  review: () => import('./review.js'),
  runs: () => import('./runs.js'),
  show: () => import('./show.js'),
  cancel: () => import('./cancel.js'),
  apply: () => import('./apply.js'),
  report: () => import('./report.js'),
  setup: () => import('./setup.js'),
  doctor: () => import('./doctor.js'),
  hook: () => import('./hook.js'),
  usage: () => import('./usage.js'),
};
