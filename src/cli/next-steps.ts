// The commands that fit a result's patches, in the state that they are in now.
import { NAME } from '../package.js';
import type { RunOutcome } from '../records/outcomes.js';
import { PATCH_WORDS, patchAdvice, patchCommand } from '../report/patch-advice.js';
import { patchStateOf } from '../workflows/history/patch-state.js';
import { code } from '../workflows/review/markdown-text.js';
import type { ReviewOutcome } from '../workflows/review/types.js';
import type { SolveOutcome } from '../workflows/solve/types.js';
import { table } from './columns.js';
import { paint, plain, shownId } from './output.js';

/** For stderr. */
export function runNextSteps(stateDir: string, { runId, sessionId, changedFiles }: RunOutcome): string[] {
  const state = changedFiles?.length ? patchStateOf(stateDir, runId) : undefined;
  return [
    ...(sessionId ? [`Continue with: --session ${sessionId}`] : []),
    ...(state ? [`${patchAdvice(state)}: ${patchCommand(state, shownId(runId, process.stderr))}`] : []),
  ];
}

/** A paragraph of Markdown for each proof. */
export function reviewNextSteps(stateDir: string, { findings }: ReviewOutcome): string[] {
  return findings.flatMap(({ id, proof }) => {
    const state = proof && patchStateOf(stateDir, proof.runId);
    if (!state) return [];
    const command = patchCommand(state, proof.runId);
    return `Proof of ${code(id)}: ${patchAdvice(state, { isProof: true })} ${code(command)}.`;
  });
}

export function solveNextSteps(stateDir: string, { runId, recommended, candidates }: SolveOutcome): string {
  const solveId = shownId(runId);
  const patches = candidates.flatMap((candidate) => {
    const state = candidate.changedFiles.length > 0 && patchStateOf(stateDir, candidate.runId);
    return state ? { ...candidate, state } : [];
  });
  if (patches.length === 0) return paint('dim', `Run ${solveId}`);

  const applied = patches.filter(({ state }) => state === 'applied');
  const winner = patches.filter((patch) => patch.runId === recommended);
  const blocks = (applied.length > 0 ? applied : winner).map(({ member, state, runId: ownId }) => {
    // The solve's id stands for its winner, but an undo by that id takes any one of its applied patches.
    const id = ownId === recommended && applied.length <= 1 ? solveId : shownId(ownId);
    const { condition, action } = PATCH_WORDS[state];
    const read = state === 'discarded' ? [] : [['Read it:', `${NAME} show ${id} --part diff`]];
    const steps = table([...read, [`${action}:`, patchCommand(state, id)]]);
    return state === 'waiting' ? steps : `${plain(`The patch of ${member} ${condition}.`)}\n${steps}`;
  });
  if (applied.length > 0 || winner.some(({ state }) => state !== 'discarded')) return blocks.join('\n\n');

  const compare = [
    'Compare them:',
    `${NAME} report ${solveId} ${process.stdout.isTTY ? '--open' : '--out solve.html'}`,
  ];
  if (patches.every(({ state }) => state === 'discarded'))
    return patches.length === winner.length ? blocks.join('') : `All patches were discarded.\n${table([compare])}`;
  const choose = table([
    compare,
    ['Apply one:', `${NAME} apply RUN, with the id beside its name`],
    ['Drop them all:', `${NAME} apply ${solveId} --discard`],
  ]);
  return [...blocks, choose].join('\n\n');
}
