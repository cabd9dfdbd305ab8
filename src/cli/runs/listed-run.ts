import { plural } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { readRecord } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { patchStateOf } from '../../workflows/history/patch-state.js';
import { readOutcome } from '../../workflows/history/read-outcome.js';
import { overviewOf, type Overview } from '../../workflows/history/views.js';
import type { Outcome } from '../../workflows/registry.js';
import { SEVERITIES } from '../../workflows/review/terms.js';
import type { ReviewOutcome } from '../../workflows/review/types.js';
import type { SolveOutcome } from '../../workflows/solve/types.js';

export interface ListedRun extends Overview {
  /** What came of it, in a few words. */
  result: string;
  /** Says that its patch is applied, and for a solve whose. */
  applied?: string;
  /** Who took part, as `NAME:MODEL` where the model is known. */
  members: string[];
}

export async function listedRun(hub: Hub, record: RunRecord): Promise<ListedRun> {
  const { stateDir } = hub.settings;
  const outcome = readOutcome(stateDir, record);
  const runs =
    record.kind === 'run' ? [record] : (record.memberIds ?? []).flatMap((id) => readRecord(stateDir, id) ?? []);
  const members = runs.map(({ agent, model }) => hub.redact([agent, model].filter(Boolean).join(':')));
  const applied = runs.find(({ runId, worktreeId }) => worktreeId && patchStateOf(stateDir, runId) === 'applied');
  return {
    ...(await overviewOf(hub, record)),
    result: outcome ? resultOf(outcome) : '',
    applied: applied && (record.kind === 'solve' ? hub.redact(`${applied.label ?? ''} applied`) : 'applied'),
    members: [...new Set(members)],
  };
}

function resultOf(outcome: Outcome): string {
  const { failure, status } = outcome;
  return [failure?.code !== status && failure?.code, summaryOf(outcome)].filter(Boolean).join(', ');
}

function summaryOf(outcome: Outcome): string {
  if (outcome.kind === 'review') return findingsOf(outcome);
  if (outcome.kind === 'solve') return checksOf(outcome);
  if (outcome.kind === 'run')
    return outcome.changedFiles?.length ? `${plural(outcome.changedFiles.length, 'file')} changed` : '';
  const { members = [] } = outcome;
  const answered = members.filter(({ run }) => run.status === 'succeeded');
  return members.length > 0 ? `${answered.length} of ${members.length} answered` : '';
}

function findingsOf({ findings, reviewers }: ReviewOutcome): string {
  const unrefuted = findings.filter((finding) => finding.standing !== 'refuted');
  const worst = SEVERITIES.find((severity) => unrefuted.some((finding) => finding.severity === severity));
  if (!worst) return reviewers.some(({ verdict }) => verdict !== null) ? 'no findings' : '';
  return `${plural(unrefuted.length, 'finding')} (${unrefuted.filter(({ severity }) => severity === worst).length} ${worst})`;
}

function checksOf({ candidates, recommended }: SolveOutcome): string {
  if (candidates.every(({ changedFiles }) => changedFiles.length === 0)) return 'no patch';
  const passing = candidates.filter(({ passed }) => passed);
  const checks = candidates.some(({ passed }) => passed !== null)
    ? `${passing.length} of ${candidates.length} pass`
    : 'unchecked';
  return `${checks}, ${candidates.find(({ runId }) => runId === recommended)?.member ?? 'none'} recommended`;
}
