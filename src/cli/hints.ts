import { NAME } from '../package.js';

/** Hints name the tools and their arguments. These are the same things on the command line. */
const TERMINAL_TERMS: [inTool: string, inTerminal: string][] = [
  ['Call agent_result without run_id', `Run \`${NAME} runs\``],
  ['agent_result with part "diff"', `\`${NAME} show RUN --part diff\``],
  ['isolation "worktree"', '--worktree'],
  [', or isolation "none" to leave the worktree', ''],
  ['action "undo"', '--undo'],
  ['session_id', '--session'],
  ['timeout_seconds', '--timeout'],
  ['use background', 'use --background'],
  ['Name those in agents', 'Name those in --agents'],
  ['scope "', '--scope "'],
  ['as ref', 'as --ref'],
];

export function terminalHint(hint: string): string {
  return TERMINAL_TERMS.reduce((text, [inTool, inTerminal]) => text.replaceAll(inTool, inTerminal), hint);
}
