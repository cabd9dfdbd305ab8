import { basename } from 'node:path';
import { wordFailure, type Failure } from '../common/errors.js';
import { formatCost, formatDuration, totalTokens } from '../common/format.js';
import { asString } from '../common/json.js';
import { plural } from '../common/text.js';
import type { Hub } from '../hub/hub.js';
import { readEvents } from '../records/journal.js';
import { isActive, readRecord, readRequest, writingRuns } from '../records/store.js';
import type { RunRecord } from '../records/types.js';
import { diffOf } from '../workflows/history/diff-text.js';
import { findRun } from '../workflows/history/lookup.js';
import { patchStateOf } from '../workflows/history/patch-state.js';
import { stateOf } from '../workflows/history/views.js';
import { findWorkflow } from '../workflows/registry.js';
import { repeatsCancellation } from '../workflows/repeats-cancellation.js';
import { readExcerpts } from '../workflows/review/evidence.js';
import type { Reviewer, ReviewOutcome, Turn } from '../workflows/review/types.js';
import type { Candidate, SolveOutcome } from '../workflows/solve/types.js';
import type { Column, Fact, Page, Patch, Step } from './page.js';
import { stepsOf } from './steps.js';

/** The page of a stored run or workflow. One that has not ended shows what it has done so far. */
export async function loadPage(hub: Hub, runId: string): Promise<Page> {
  const record = await findRun(hub, runId);
  const { kind, title, cwd, createdAt, status } = record;
  const request = readRequest(hub.settings.stateDir, record.runId);
  const prompt = asString(request.prompt);
  const facts: [string, string | undefined][] = [
    // The folder's name alone, since a page is made to be passed on.
    ['Directory', cwd && hub.redact(basename(cwd))],
    ['Focus', asString(request.focus)],
    ['Started', `${createdAt.slice(0, 16).replace('T', ' ')} UTC`],
    ['Run', record.runId],
  ];
  const parts = await (kind === 'run' ? runParts(hub, record) : workflowParts(hub, record));
  return {
    ...parts,
    kind,
    title: kind === 'review' ? title.replace(/^./, (letter) => letter.toUpperCase()) : title,
    notice: isActive(status) ? `This was still ${status} when the page was written.` : undefined,
    facts: [...(parts.facts ?? []), ...present(facts)],
    prompt: prompt === title ? undefined : prompt,
  };
}

type Parts = Pick<Page, 'columns'> & Partial<Page>;

async function runParts(hub: Hub, record: RunRecord): Promise<Parts> {
  const patches = patchesOf(hub, isActive(record.status) ? [] : [record]);
  return { columns: [await runColumn(hub, record)], diff: (await diffOf(hub, record)).text, patches };
}

async function workflowParts(hub: Hub, record: RunRecord): Promise<Parts> {
  const state = await stateOf(hub, record);
  if (state.kind === 'review') return reviewParts(hub, record, state);
  if (state.kind === 'solve') return solveParts(hub, record, state);
  const memberIds = (record.memberIds ?? []).filter((id) => readRecord(hub.settings.stateDir, id));
  const failure = state.kind === 'active' ? undefined : state.failure;
  const columns = await Promise.all(memberIds.map(async (id) => runColumn(hub, await findRun(hub, id), failure)));
  if (state.kind === 'active' || state.kind === 'run') return { columns };
  const errors = errorLines(failure);
  if (state.kind === 'unfinished') return { columns, errors };
  const note = findWorkflow(state.kind)?.summarize(state, wordFailure).note;
  return { columns, errors, warnings: state.warnings, note };
}

async function reviewParts(hub: Hub, record: RunRecord, outcome: ReviewOutcome): Promise<Parts> {
  const { stateDir } = hub.settings;
  const { reviewers, findings, fixed, dismissed, previous, change, warnings, failure } = outcome;
  const excerpts = readExcerpts(stateDir, record.runId);
  const reviewed = findings.length > 0 || reviewers.some(({ verdict }) => verdict !== null);
  return {
    columns: reviewers.map((reviewer) => reviewerColumn(stateDir, reviewer, failure)),
    findings: reviewed ? findings.map((each, index) => ({ ...each, code: excerpts[index] ?? undefined })) : undefined,
    fixed,
    dismissed,
    tables: [turnTable('Examiners', outcome.examiners), turnTable('Provers', outcome.provers)].flat(),
    facts: present([
      ['Follows', previous],
      ['Files', change.files.toString()],
      ['Rules', change.rules?.join(', ')],
      ['Left out', change.leftOutCount ? String(change.leftOutCount) : undefined],
    ]),
    diff: (await diffOf(hub, record)).text,
    leftOut: change.leftOut,
    patches: patchesOf(
      hub,
      findings.flatMap(({ proof }) => proof ?? []),
    ),
    errors: errorLines(failure),
    warnings,
  };
}

async function solveParts(hub: Hub, record: RunRecord, outcome: SolveOutcome): Promise<Parts> {
  const turns = writingRuns(hub.settings.stateDir, record);
  const diffs: string[] = [];
  for (const { runId } of outcome.candidates) {
    const run = turns.find((turn) => turn.runId === runId);
    diffs.push(run ? (await diffOf(hub, run)).text : '');
  }
  const patches = patchesOf(
    hub,
    outcome.candidates.filter(({ changedFiles }) => changedFiles.length > 0),
  );
  const isDecided = patches.some(({ state }) => state === 'applied');
  const columns = outcome.candidates.map((candidate) =>
    candidateColumn(
      hub,
      candidate,
      turns.filter(({ label = '' }) => hub.redact(label) === candidate.member),
      outcome.failure,
    ),
  );
  return {
    columns: await Promise.all(columns),
    solve: { outcome, diffs },
    // The page advises applying only the recommended patch, and only while no other is applied.
    patches: patches.filter(({ runId, state }) => state !== 'waiting' || (runId === outcome.recommended && !isDecided)),
    errors: errorLines(outcome.failure),
    warnings: outcome.warnings,
    note: 'The hub ran every check itself. What the agents said is a claim, and played no part in the ranking.',
  };
}

async function candidateColumn(hub: Hub, candidate: Candidate, turns: RunRecord[], ofSolve?: Failure): Promise<Column> {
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

async function runColumn(hub: Hub, record: RunRecord, ofWorkflow?: Failure): Promise<Column> {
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
    facts: present([
      ['Model', name.endsWith(model) ? undefined : hub.redact(model)],
      ['Mode', record.mode === 'workspace_write' ? 'write' : 'read-only'],
      ['Changed', run?.changedFiles?.length ? plural(run.changedFiles.length, 'file') : undefined],
    ]),
    errors: errorLines(run?.failure, ofWorkflow),
    warnings: run?.warnings,
    steps: stepsOf(readEvents(hub.settings.stateDir, record.runId).entries),
  };
}

function reviewerColumn(stateDir: string, reviewer: Reviewer, ofReview?: Failure): Column {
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

function patchesOf({ settings }: Hub, runs: { runId: string }[]): Patch[] {
  return runs.flatMap(({ runId }) => {
    const state = patchStateOf(settings.stateDir, runId);
    return state ? { runId, state } : [];
  });
}

/** What the further turns of a review cost. */
function turnTable(title: string, turns: Turn[] = []): NonNullable<Page['tables']> {
  const rows = turns.map(({ member, status, durationMs, usage, failure }): Fact => {
    const spend = usage
      ? [plural(totalTokens(usage), 'token'), ...(usage.costUsd ? [formatCost(usage.costUsd)] : [])]
      : [];
    return [member, [status, formatDuration(durationMs), ...spend, ...errorLines(failure)].join(', ')];
  });
  return rows.length > 0 ? [{ title, rows }] : [];
}

function errorLines(failure?: Failure, ofWorkflow?: Failure): string[] {
  return failure && !repeatsCancellation(failure, ofWorkflow) ? [`${failure.code}: ${failure.message}`] : [];
}

function present(facts: [string, string | undefined][]): Fact[] {
  return facts.flatMap(([label, value]) => (value ? [[label, value] as const] : []));
}
