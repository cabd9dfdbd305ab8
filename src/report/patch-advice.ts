// What the page and the terminal say of a patch in each state.
import { NAME } from '../package.js';
import type { PatchState } from '../workflows/history/patch-state.js';

/** `condition` follows "The patch", and `action` is what `patchCommand` does. */
export const PATCH_WORDS: Record<PatchState, { condition: string; action: string }> = {
  waiting: { condition: 'is waiting', action: 'Apply it' },
  applied: { condition: 'is applied', action: 'Take it back' },
  undone: { condition: 'was taken back', action: 'Apply it again' },
  discarded: { condition: 'was discarded', action: 'Read it' },
};

export function patchCommand(state: PatchState, runId: string): string {
  if (state === 'discarded') return `${NAME} show ${runId} --part diff`;
  return `${NAME} apply ${runId}${state === 'applied' ? ' --undo' : ''}`;
}

/** The words before the command. A proof holds only for the code that was reviewed, so its advice says so. */
export function patchAdvice(state: PatchState, { isProof = false } = {}): string {
  if (isProof && state === 'waiting') return 'With the reviewed version in your files, apply the test and the fix with';
  const { condition, action } = PATCH_WORDS[state];
  return `The patch ${condition}. ${action} with`;
}
