import type { Failure } from '../common/errors.js';
import { plural } from '../common/text.js';
import type { Hub } from '../hub/hub.js';
import { readEvents } from '../records/journal.js';
import type { RunRecord } from '../records/types.js';
import { stateOf } from '../workflows/history/views.js';
import type { Reviewer } from '../workflows/review/types.js';
import type { Candidate } from '../workflows/solve/types.js';
import { errorLines, knownFacts } from './page-values.js';
import type { Column, Fact, Step } from './page.js';
import { stepsOf } from './steps.js';

export async function candidateColumn(
  hub: Hub,
  candidate: Candidate,
  turns: RunRecord[],
  ofSolve?: Failure,
): Promise<Column> {
  const { member, status, durationMs, usage, rounds, failure, warnings } = candidate;
  const steps: Step[] = [];
  let answer: string | null = null;
  for (const turn of turns) {
    steps.push(...stepsOf(readEvents(hub.settings.stateDir, turn.runId).entries, steps.at(-1)?.atMs));
    const state = await stateOf(hub, turn);
    if (state.kind === 'run') answer = state.finalMessage ?? answer;
  }
  const facts: Fact[] = [['Turns', String(rounds + 1)]];
  return {
    name: member,
    status,
    answer,
    durationMs,
    usage,
    facts,
    errors: errorLines(failure, ofSolve),
    warnings,
    steps,
  };
}

export async function runColumn(hub: Hub, record: RunRecord, ofWorkflow?: Failure): Promise<Column> {
  const state = await stateOf(hub, record);
  const run = state.kind === 'run' ? state : undefined;
  const name = hub.redact(record.label ?? record.agent ?? '');
  const { model = '' } = record;
  return {
    name,
    status: record.status,
    answer: run?.finalMessage ?? null,
    durationMs: run?.durationMs,
    usage: run?.usage,
    facts: knownFacts([
      ['Model', name.endsWith(model) ? undefined : hub.redact(model)],
      ['Mode', record.mode === 'workspace_write' ? 'write' : 'read-only'],
      ['Changed', run?.changedFiles?.length ? plural(run.changedFiles.length, 'file') : undefined],
    ]),
    errors: errorLines(run?.failure, ofWorkflow),
    warnings: run?.warnings,
    steps: stepsOf(readEvents(hub.settings.stateDir, record.runId).entries),
  };
}

export function reviewerColumn(stateDir: string, reviewer: Reviewer, ofReview?: Failure): Column {
  const { member, status, verdict, summary, prose, durationMs, usage, warnings, runId, repairRunId } = reviewer;
  const steps = stepsOf(readEvents(stateDir, runId).entries);
  const repairSteps = repairRunId ? stepsOf(readEvents(stateDir, repairRunId).entries, steps.at(-1)?.atMs) : [];
  return {
    name: member,
    status,
    verdict: verdict ?? undefined,
    answer: summary ?? prose ?? null,
    durationMs,
    usage,
    facts: repairRunId ? [['Repair turns', '1']] : [],
    errors: errorLines(reviewer.failure, ofReview),
    warnings,
    steps: [...steps, ...repairSteps],
  };
}
