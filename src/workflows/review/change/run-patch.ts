import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HubError } from '../../../common/errors.js';
import { toPosix } from '../../../common/paths.js';
import { remedy } from '../../../common/remedy.js';
import { alsoBorrow, alternatesFile } from '../../../git/alternates.js';
import { setIndexEntries, treeOfIndex } from '../../../git/index-file.js';
import { locateRepository } from '../../../git/locate.js';
import { prefixOf } from '../../../git/paths.js';
import type { Repository } from '../../../git/repository.js';
import type { Git } from '../../../git/run-git.js';
import type { Hub } from '../../../hub/hub.js';
import { hasPatch, isActive } from '../../../records/store.js';
import type { RunRecord } from '../../../records/types.js';
import { readReceipt, receiptPaths, type Receipt } from '../../../workspaces/apply/receipt.js';
import { toBytePath } from '../../../workspaces/byte-path.js';
import { objectsGit } from '../../../workspaces/copies/copy.js';
import { gitMode, versionsOf } from '../../../workspaces/edits.js';
import { locateOrigin } from '../../../workspaces/worktrees/moved-checkout.js';
import { presentTree } from '../../../workspaces/worktrees/patch.js';
import { followUpWarnings } from '../../../workspaces/worktrees/pending.js';
import { copyOf, readWorktree, type Worktree } from '../../../workspaces/worktrees/store.js';
import { recommendedRunId } from '../../solve/recommended.js';
import type { WorkflowStart } from '../../workflow.js';
import type { Ends, Scratch, Trees } from './scope.js';

type Recall = WorkflowStart['recall'];

const RECEIPT_WARNING =
  "The run's worktree is gone, so reviewers read the files that its patch does not touch as you have them now.";

/** The change that is the patch of a worktree run, or of the candidate that a solve recommends. */
export async function runEnds(hub: Hub, recall: Recall, repository: Repository, wanted: string): Promise<Ends> {
  const { stateDir } = hub.settings;
  const { runId, worktreeId } = await endedRun(recall, wanted);
  if (worktreeId === undefined) {
    const hint = remedy`Only a write run with ${'worktree'} leaves one. For edits made in place, use ${'scope'} "uncommitted".`;
    throw new HubError('invalid_argument', `Run ${runId} has no patch to review.`, hint);
  }
  const read = (): Receipt | Worktree => {
    const stored = readReceipt(stateDir, worktreeId) ?? readWorktree(stateDir, worktreeId);
    if (stored) return stored;
    if (worktreeId === runId && !hasPatch(stateDir, runId))
      throw new HubError('nothing_to_review', `Run ${runId} changed nothing.`, 'There is nothing to do.');
    throw new HubError(
      'invalid_argument',
      `The patch of run ${runId} was discarded.`,
      remedy`${'showDiff'} still shows it.`,
    );
  };
  // If the process of a follow-up has died, looking it up saves its work, so the patch is read again after that.
  const last = await recall(read().lastRunId).catch(() => undefined);
  if (last) assertEnded(last.record);
  const stored = await locateOrigin(hub, read());
  if (locateRepository(stored.root)?.commonDir !== repository.commonDir) {
    const message = `Run ${runId} worked in another repository, ${stored.root}.`;
    throw new HubError('invalid_argument', message, 'Review it from there.');
  }
  return {
    description: `changes of run ${runId}`,
    warnings: followUpWarnings(runId, stored.lastRunId),
    makeTrees: (scratch) =>
      'patch' in stored ? treesOfReceipt(stateDir, stored, scratch) : treesOfWorktree(hub, stored, scratch),
  };
}

async function endedRun(recall: Recall, wanted: string): Promise<RunRecord> {
  const { record, outcome } = await recall(wanted);
  assertEnded(record);
  if (record.kind !== 'solve') return record;
  const winner = recommendedRunId(outcome);
  if (winner) return endedRun(recall, winner);
  const hint = remedy`Pass the runId of one of its candidates as ${'ref'}.`;
  throw new HubError('invalid_argument', `Solve ${record.runId} recommends no patch.`, hint);
}

function assertEnded({ runId, status }: RunRecord): void {
  if (isActive(status))
    throw new HubError('invalid_argument', `Run ${runId} has not ended.`, 'Wait for it, or cancel it.');
}

/** The objects are copied, since the patch may be applied or discarded while the review runs. */
async function treesOfWorktree(hub: Hub, worktree: Worktree, { git, gitDir }: Scratch): Promise<Trees> {
  const copy = copyOf(hub.settings.stateDir, worktree);
  const { tree, warnings } = await presentTree(hub, worktree);
  const list = ['rev-list', '--objects', '--no-object-names', '--missing=allow-any', copy.base, tree];
  const input = (await objectsGit(hub.env, copy)(list)).stdout;
  const missing = (await git(['cat-file', '--batch-check', '--buffer'], { input })).stdout.match(/^\w+(?= missing$)/gm);
  if (missing) {
    const alternates = alternatesFile(gitDir);
    const own = readFileSync(alternates);
    alsoBorrow(gitDir, join(copy.gitDir, 'objects'));
    const pack = toPosix(join(gitDir, 'objects/pack/pack'));
    await git(['pack-objects', '--window=0', '--quiet', pack], { input: `${missing.join('\n')}\n` });
    writeFileSync(alternates, own);
  }
  return { base: copy.base, tree, warnings };
}

/** A receipt holds only the files that the patch touches, so each side is laid over the user's present files. */
async function treesOfReceipt(stateDir: string, receipt: Receipt, { git, workingTree }: Scratch): Promise<Trees> {
  const { id, root, cwd, patch } = receipt;
  const versions = patch.flatMap(versionsOf);
  const files = versions.map((version) => `${toPosix(join(receiptPaths(stateDir, id).contents, version.id))}\n`);
  await git(['hash-object', '-w', '--no-filters', '--stdin-paths'], { input: files.join('') });
  await workingTree();

  const prefix = toBytePath(prefixOf(root, cwd));
  const removals = versions.map((version) => `0 ${version.id}\t${prefix}${version.path}`);
  const treeWith = (side: 'before' | 'after'): Promise<string> => {
    const present = patch.flatMap((edit) => edit[side] ?? []);
    return updateTree(git, [
      ...removals,
      ...present.map((each) => `${gitMode(each)} ${each.id}\t${prefix}${each.path}`),
    ]);
  };
  const warnings = [...(receipt.shelved?.warnings ?? []), RECEIPT_WARNING];
  return { base: await treeWith('before'), tree: await treeWith('after'), warnings };
}

async function updateTree(git: Git, entries: string[]): Promise<string> {
  await setIndexEntries(git, entries);
  return treeOfIndex(git);
}
