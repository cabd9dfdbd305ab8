import { preloadForRuns } from '../tools/preload.js';
import type { Command } from './command.js';

/** Each command is loaded only when it is used. */
export const COMMANDS: Record<string, () => Promise<{ command: Command }>> = {
  run: () => preloadForRuns().then(() => import('./run.js')),
  compare: () => preloadForRuns().then(() => import('./compare.js')),
  review: () => preloadForRuns().then(() => import('./review.js')),
  solve: () => preloadForRuns().then(() => import('./solve.js')),
  runs: () => import('./runs.js'),
  show: () => import('./show.js'),
  cancel: () => import('./cancel.js'),
  apply: () => import('./apply.js'),
  report: () => import('./report.js'),
  setup: () => import('./setup.js'),
  config: () => import('./config.js'),
  doctor: () => import('./doctor.js'),
  hook: () => import('./hook.js'),
  usage: () => import('./usage.js'),
};
