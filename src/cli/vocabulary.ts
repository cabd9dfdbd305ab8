import type { Vocabulary } from '../common/remedy.js';
import { NAME } from '../package.js';

/** The command line's words for what a remedy can name. */
export const TERMINAL_TERMS: Vocabulary = {
  session: '--session',
  timeout: '--timeout',
  background: '--background',
  worktree: '--worktree',
  leaveWorktree: '',
  agents: '--agents',
  scope: '--scope',
  ref: '--ref',
  undo: '--undo',
  listRuns: `Run \`${NAME} runs\``,
  showDiff: `\`${NAME} show RUN --part diff\``,
};
