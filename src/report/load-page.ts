import { basename } from 'node:path';
import { wordFailure } from '../common/errors.js';
import { formatCost, formatDuration, totalTokens } from '../common/format.js';
import { asString } from '../common/json.js';
import { plural } from '../common/text.js';
import type { Hub } from '../hub/hub.js';
import { isActive, readRecord, readRequest, writingRuns } from '../records/store.js';
import type { RunRecord } from '../records/types.js';
import { diffOf } from '../workflows/history/diff-text.js';
import { findRun } from '../workflows/history/lookup.js';
import { patchStateOf } from '../workflows/history/patch-state.js';
import { stateOf } from '../workflows/history/views.js';
import { findWorkflow } from '../workflows/registry.js';
import { readExcerpts } from '../workflows/review/evidence.js';
import type { ReviewOutcome, Turn } from '../workflows/review/types.js';
import type { SolveOutcome } from '../workflows/solve/types.js';
import { candidateColumn, reviewerColumn, runColumn } from './load-columns.js';
import { errorLines, knownFacts } from './page-values.js';
import type { Fact, Page, Patch } from './page.js';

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
  const content = await (kind === 'run' ? runContent(hub, record) : workflowContent(hub, record));
  return {
    ...content,
    kind,
    title: kind === 'review' ? title.replace(/^./, (letter) => letter.toUpperCase()) : title,
    notice: isActive(status) ? `This was still ${status} when the page was written.` : undefined,
    facts: [...(content.facts ?? []), ...knownFacts(facts)],
    prompt: prompt === title ? undefined : prompt,
  };
}

type PageContent = Pick<Page, 'columns'> & Partial<Page>;

async function runContent(hub: Hub, record: RunRecord): Promise<PageContent> {
  const patches = patchesOf(hub, isActive(record.status) ? [] : [record]);
  return { columns: [await runColumn(hub, record)], diff: (await diffOf(hub, record)).text, patches };
}

async function workflowContent(hub: Hub, record: RunRecord): Promise<PageContent> {
  const state = await stateOf(hub, record);
  if (state.kind === 'review') return reviewContent(hub, record, state);
  if (state.kind === 'solve') return solveContent(hub, record, state);
  const memberIds = (record.memberIds ?? []).filter((id) => readRecord(hub.settings.stateDir, id));
  const failure = state.kind === 'active' ? undefined : state.failure;
  const columns = await Promise.all(memberIds.map(async (id) => runColumn(hub, await findRun(hub, id), failure)));
  if (state.kind === 'active' || state.kind === 'run') return { columns };
  const errors = errorLines(failure);
  if (state.kind === 'unfinished') return { columns, errors };
  const note = findWorkflow(state.kind)?.summarize(state, wordFailure).note;
  return { columns, errors, warnings: state.warnings, note };
}

async function reviewContent(hub: Hub, record: RunRecord, outcome: ReviewOutcome): Promise<PageContent> {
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
    facts: knownFacts([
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

async function solveContent(hub: Hub, record: RunRecord, outcome: SolveOutcome): Promise<PageContent> {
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

function patchesOf({ settings }: Hub, runs: { runId: string }[]): Patch[] {
  return runs.flatMap(({ runId }) => {
    const state = patchStateOf(settings.stateDir, runId);
    return state ? { runId, state } : [];
  });
}

/** What a review's examiners or provers cost. */
function turnTable(title: string, turns: Turn[] = []): NonNullable<Page['tables']> {
  const rows = turns.map(({ member, status, durationMs, usage, failure }): Fact => {
    const spend = usage
      ? [plural(totalTokens(usage), 'token'), ...(usage.costUsd ? [formatCost(usage.costUsd)] : [])]
      : [];
    return [member, [status, formatDuration(durationMs), ...spend, ...errorLines(failure)].join(', ')];
  });
  return rows.length > 0 ? [{ title, rows }] : [];
}
