import { randomBytes } from 'node:crypto';
import { mapInBatches } from '../../common/batches.js';
import { writePrivateFile } from '../../common/files.js';
import { parentsOf } from '../../git/paths.js';
import { displayPath, lstatBelow, type BytePath } from '../byte-path.js';
import { pathsOf, reverseEdit, type Edit } from '../edits.js';
import { findCaseRenames, movesFor, underOldNames, type CaseRename } from './case-renames.js';
import { conflictError } from './conflict.js';
import type { Checkout } from './contents.js';
import { forbiddenPathTest } from './forbidden-paths.js';
import type { ApplyJournal } from './journal.js';
import { mergeEdit, permissionsOf, type MergedEdit } from './merge.js';
import { Receipt, receiptPaths } from './receipt.js';
import { planSteps, type Step } from './steps.js';
import { rolledBackError, runTransaction } from './transaction.js';

export interface CheckoutChange {
  changedFiles: string[];
  /** The files that now hold both the change and edits of the user's own. */
  mergedFiles: string[];
  warnings: string[];
}

interface Request extends Checkout {
  /** A real path. */
  stateDir: string;
  receipt: Receipt;
  /** The hub's own files that move, and that go, once the change is made. */
  move: ApplyJournal['move'];
  remove: string[];
}

interface Plan {
  journal: ApplyJournal & { steps: Step[] };
  edits: MergedEdit[];
  caseRenames: CaseRename[];
}

/** Applies the patch of a receipt or, if it is applied, undoes it: wholly or not at all. The caller holds the lock. */
export async function changeCheckout(request: Request): Promise<CheckoutChange> {
  const { journal, edits, caseRenames } = await plan(request).catch((error: unknown) => {
    throw rolledBackError(error);
  });
  const warnings = await runTransaction(request.stateDir, request, journal);
  const changed = new Set([...pathsOf(edits), ...caseRenames.flatMap(({ from, to }) => [from, to])]);
  return {
    changedFiles: [...changed].map(displayPath).sort(),
    mergedFiles: edits.flatMap(({ after, combined }) => (after && combined ? displayPath(after.path) : [])).sort(),
    warnings,
  };
}

async function plan(request: Request): Promise<Plan> {
  const { stateDir, cwd, receipt, move, remove } = request;
  const { isApplied } = receipt;
  const wanted = isApplied ? receipt.made.map(reverseEdit) : receipt.patch;
  const forbidden = pathsOf(wanted).filter(forbiddenPathTest(cwd, stateDir));
  if (forbidden.length > 0) throw conflictError(forbidden.map((path) => ({ path, reason: 'may not be written' })));

  const caseRenames = findCaseRenames(cwd, isApplied ? receipt.patch.map(reverseEdit) : receipt.patch);
  // What an apply made is under the old names already.
  const merging = isApplied ? wanted : underOldNames(wanted, caseRenames);
  const outcomes = await mapInBatches(merging, (edit) => mergeEdit(request, edit));
  const edits = outcomes.flatMap((outcome) => (outcome && !('reason' in outcome) ? outcome : []));
  const id = randomBytes(6).toString('hex');
  const folderPermissions = new Map(isApplied ? receipt.folderPermissions : []);
  const { steps, clashes } = planSteps(edits, { cwd, token: id, folderPermissions });
  const allClashes = [...outcomes.flatMap((outcome) => (outcome && 'reason' in outcome ? outcome : [])), ...clashes];
  if (allClashes.length > 0) throw conflictError(allClashes);

  const to = receiptPaths(stateDir, receipt.id).receipt;
  const from = `${to}.next`;
  const next = isApplied ? { ...receipt, isApplied: false } : appliedReceipt(request, edits, steps);
  writePrivateFile(from, JSON.stringify(Receipt.parse(next)), { flush: true });
  // An undo leaves a folder that the user had before the apply, even an empty one.
  const folders = isApplied ? receipt.createdFolders : foldersOfDeleted(edits);
  const emptiedFolders = folders.toSorted((a, b) => b.length - a.length);
  const moves = [{ from, to }, ...move, ...movesFor(cwd, caseRenames, id)];
  return { edits, caseRenames, journal: { version: 1, id, cwd, steps, emptiedFolders, move: moves, remove } };
}

function appliedReceipt({ cwd, receipt }: Request, made: Edit[], steps: Step[]): Receipt {
  return {
    ...receipt,
    isApplied: true,
    shelved: undefined,
    made,
    createdFolders: steps.filter(({ type }) => type === 'mkdir').map(({ path }) => path),
    folderPermissions: foldersOfDeleted(made).flatMap((folder): Receipt['folderPermissions'] => {
      const stats = lstatBelow(cwd, folder);
      return stats ? [[folder, permissionsOf(stats)]] : [];
    }),
  };
}

function foldersOfDeleted(edits: readonly Edit[]): BytePath[] {
  const deleted = edits.flatMap(({ before, after }) => (before && before.path !== after?.path ? before.path : []));
  return [...new Set(deleted.flatMap(parentsOf))];
}
