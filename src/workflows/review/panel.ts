import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { CallContext, Hub } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { REDACTED, redactDeep, withKnownSecrets, type Redact } from '../../policy/redact.js';
import { deniedReadTest } from '../../runs/denied-reads.js';
import type { Seat } from '../../runs/fallback/seats.js';
import type { RunOptions } from '../../runs/turn/state.js';
import { directoryInCopy } from '../../workspaces/copies/copy.js';
import type { OpenWorkflow } from '../workflow.js';
import { budgetDiff } from './change/budget.js';
import { sidesOf } from './change/changed-files.js';
import { notReviewedWarnings } from './change/unseen.js';
import { PATHS_HINT, type Change } from './change/with-change.js';
import type { ReviewedCode } from './citations/check.js';
import { reviewedCode } from './citations/reviewed-code.js';
import { unsavedCodeWarning } from './evidence.js';
import { changeMaterial, reviewPrompt } from './prompt.js';
import { baseProjectOf, type ReviewedFiles } from './reviewed-copy.js';
import { budgetRules, type Rule } from './rules/budget.js';
import { findRules } from './rules/find.js';
import type { ChangeStep, ChangeSummary, Identity, LeftOut, ReviewStep } from './types.js';

const MAX_LISTED_FILES = 100;
const MAX_REMEMBERED_FILES = 1500;
const DIFF_REDACTION_WARNING = `In the diff that reviewers got, text that looked like a secret was replaced with ${REDACTED}.`;
const RULES_REDACTION_WARNING = `In the rules that reviewers got, text that looked like a secret was replaced with ${REDACTED}.`;

export interface ReviewTask extends ReviewedFiles {
  change: Change;
  seats: Seat[];
  focus?: string;
  effort?: string;
  timeoutSeconds: number;
}

/** A review that is part of other work keeps no record of its own. */
interface ReviewRecord
  extends Pick<OpenWorkflow, 'context'>, Partial<Pick<OpenWorkflow, 'saveStep' | 'redactRequest'>> {
  saveDiff?: (diff: string) => void;
}

/** All that the members of one review are given, in every role. */
export interface Panel extends Omit<ReviewTask, keyof ReviewedFiles | 'focus'> {
  /** Its redactor, and the context's progress, also know the secrets in the diff. */
  hub: Hub;
  context: CallContext;
  options: RunOptions;
  code: ReviewedCode;
  start: ChangeStep & { identity: Identity };
  material: string;
  reviewPrompt: string;
  saveStep: (step: ReviewStep) => void;
}

/** Works out what the members are told of a change, and journals that. Nobody is asked yet. */
export async function preparePanel(
  hub: Hub,
  { focus, readIn, copyFailure, ...task }: ReviewTask,
  { context, saveStep = () => undefined, redactRequest, saveDiff }: ReviewRecord,
): Promise<Panel> {
  const { change, seats } = task;
  // A stand-in gets the same diff, so what its settings deny is left out too.
  const members = [...new Set(seats.flatMap(({ member, standIns }) => [member, ...standIns]))];
  const { cwd } = change;
  const isDenied = await deniedReadTest(
    hub,
    members.map(({ agent }) => agent),
    cwd,
    context.signal,
  );
  for (const file of change.files)
    if (sidesOf(file).some(({ name }) => isDenied(join(cwd, name)))) file.withheld ??= 'denied';
  const { diff, leftOut, secrets: inDiff, warnings: unseen } = await budgetDiff(change, hub.redact);
  const roots = resolveRoots(hub.settings.allowedRoots);
  const found = await findRules(change, {
    isAllowed: (path) => isInsideAny(roots, join(change.root, path)),
    isDenied: (path) => isDenied(join(change.root, path)),
  });
  const { rules, ...ofRules } = budgetRules(found, change.prefix, withKnownSecrets(hub.redact, inDiff));
  const secrets = [...inDiff, ...ofRules.secrets];
  // Reviewers can read the files, and repeat a secret that the diff hid with nothing around it that marks it as one.
  const redact = withKnownSecrets(hub.redact, secrets);
  if (secrets.length > 0) redactRequest?.(redact);

  const warnings = [...change.warnings, ...unseen, ...notReviewedWarnings(change)];
  if (change.unchangedPaths.length > 0)
    warnings.push(`No change in: ${change.unchangedPaths.join(', ')}. ${PATHS_HINT}`);
  if (inDiff.length > 0) warnings.push(DIFF_REDACTION_WARNING);
  if (ofRules.secrets.length > 0) warnings.push(RULES_REDACTION_WARNING);
  warnings.push(...ofRules.warnings);
  if (copyFailure !== undefined)
    warnings.push(`Reviewers read your checkout, since the version under review could not be copied: ${copyFailure}`);
  try {
    saveDiff?.(diff);
  } catch (error) {
    warnings.push(unsavedCodeWarning(error));
  }
  const summary = summarizeChange(change, leftOut);
  // The names of files that git knows stay, whatever they look like.
  const shown = { ...redactDeep(redact, summary), leftOut: summary.leftOut };
  if (rules.length > 0) shown.rules = rules.map(({ file }) => file);
  const material = changeMaterial(summary, diff, rules, copyFailure !== undefined);
  const start: Panel['start'] = {
    step: 'change',
    change: shown,
    warnings: warnings.map(redact),
    identity: identityOf(change, diff, rules, focus),
    members: members.map(({ label }) => redact(label)),
  };
  saveStep(start);
  return {
    ...task,
    ...knowingSecrets({ hub, context }, redact),
    options: { readIn, project: baseProjectOf(change), skipsProjectInstructions: true },
    code: { ...reviewedCode(change, redact), cwdInCopy: readIn && directoryInCopy(readIn) },
    start,
    material,
    reviewPrompt: reviewPrompt(summary, material, focus),
    saveStep,
  };
}

/** `hub` and `context` with a redactor that knows more secrets, also for the log and the progress. */
export function knowingSecrets(
  { hub, context }: Pick<Panel, 'hub' | 'context'>,
  redact: Redact,
): Pick<Panel, 'hub' | 'context'> {
  return {
    hub: { ...hub, redact, log: (message) => hub.log(redact(message)) },
    context: { ...context, onProgress: (message, source) => context.onProgress?.(redact(message), source) },
  };
}

/** The digest leaves out the scope and the ref, so that a change is still the same one after it is committed. */
function identityOf({ files, tree, base, commit }: Change, diff: string, rules: Rule[], focus = ''): Identity {
  const versions = files.map((file) => sidesOf(file).map(({ name, mode, id }) => [name, mode, id]));
  return {
    brief: createHash('sha256')
      .update(JSON.stringify([versions, diff, focus.trim(), ...rules]))
      .digest('hex'),
    tree,
    base,
    blobs: Object.fromEntries(files.slice(0, MAX_REMEMBERED_FILES).map(({ name, after }) => [name, after?.id ?? ''])),
    commit,
  };
}

function summarizeChange({ scope, description, files }: Change, leftOut: LeftOut[]): ChangeSummary {
  return {
    scope,
    description,
    files: files.length,
    leftOut: leftOut.slice(0, MAX_LISTED_FILES),
    leftOutCount: leftOut.length,
  };
}
