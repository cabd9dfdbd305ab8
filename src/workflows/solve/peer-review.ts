import { clip } from '../../common/text.js';
import type { TokenUsage } from '../../common/usage.js';
import { prefixOf } from '../../git/paths.js';
import { exclusiveGit, type PrivateCopy } from '../../workspaces/copies/copy.js';
import { withThrowawayCopy } from '../../workspaces/copies/throwaway.js';
import { askReviewers } from '../review/ask-reviewers.js';
import { listChangedFiles } from '../review/change/changed-files.js';
import type { Change } from '../review/change/with-change.js';
import { mergeFindings } from '../review/merge.js';
import { preparePanel } from '../review/panel.js';
import type { Attempt, SharedByAttempts } from './attempt.js';

const TASK_CHARS = 10_000;

/**
 * Has the other members review a passing patch in fresh sessions. They read a copy with the patch in it, and get
 * neither its author's name nor its answer. Resolves to what they used.
 */
export async function reviewByPeers(shared: SharedByAttempts, attempt: Attempt, all: Attempt[]): Promise<TokenUsage[]> {
  const { hub, task, start, versions, context } = shared;
  const { patch } = attempt;
  if (!patch || attempt.evidence.passed === false) return [];
  // A member that is not installed, logged out or out of quota would only fail again.
  const seats = all.filter((other) => other !== attempt && other.candidate.status !== 'failed').map(({ seat }) => seat);
  if (seats.length === 0) {
    attempt.warn('It was not reviewed, because no other member could be asked.');
    return [];
  }

  const usages: TokenUsage[] = [];
  const reviewIn = async (copy: PrivateCopy): Promise<void> => {
    await versions.checkOut(copy, patch.tree);
    const change = await changeIn(shared, copy, patch.tree);
    const focus = `whether it does this task, and does not just satisfy the tests:\n<task>\n${clip(task.prompt, TASK_CHARS)}\n</task>`;
    const { timeoutSeconds, effort } = task;
    const panel = await preparePanel(hub, { change, seats, focus, timeoutSeconds, effort, readIn: copy }, { context });
    const { reviews } = await askReviewers(panel);
    const reviewers = reviews.map(({ reviewer }) => reviewer);
    usages.push(...reviewers.flatMap(({ usage }) => usage ?? []));
    for (const { member, failure } of reviewers.filter(({ verdict }) => verdict === null))
      attempt.warn(`${member} gave no review of it${failure ? `: ${failure.message}` : '.'}`);
    const reviewedBy = reviewers.filter(({ verdict }) => verdict !== null).map(({ member }) => member);
    const findings = mergeFindings(reviews.flatMap((review) => review.findings)).map(({ code, ...finding }) => finding);
    if (reviewedBy.length > 0) attempt.record({ findings, reviewedBy });
  };
  await attempt.orWarn('It could not be reviewed', () =>
    withThrowawayCopy(hub, { from: 'copy', copy: start }, reviewIn, context.signal),
  );
  return usages;
}

async function changeIn({ hub }: SharedByAttempts, copy: PrivateCopy, tree: string): Promise<Change> {
  const { root, cwd, base } = copy;
  const git = exclusiveGit(hub.env, copy);
  const prefix = prefixOf(root, cwd);
  const files = await listChangedFiles(git, [base, tree], prefix, []);
  const description = 'uncommitted changes';
  return {
    scope: 'uncommitted',
    description,
    root,
    cwd,
    prefix,
    files,
    unchangedPaths: [],
    undecided: [],
    unreadable: [],
    base,
    tree,
    warnings: [],
    git,
  };
}
