import { basename } from 'node:path';
import type { ErrorInfo } from '../common/errors.js';
import { asString } from '../common/json.js';
import { plural } from '../common/text.js';
import { readExcerpts } from '../workflows/review/evidence.js';
import type { Reviewer, ReviewResult } from '../workflows/review/types.js';
import type { Hub } from '../hub/hub.js';
import { findRun } from '../workflows/history/lookup.js';
import { isActive, readEvents, readRecord, readRequest } from '../records/store.js';
import { summaryOf, textOf } from '../workflows/history/views.js';
import type { RunRecord, RunResult } from '../records/types.js';
import type { Column, Fact, Page } from './page.js';
import { stepsOf } from './steps.js';

/** The page of a stored run, comparison or review. One that has not ended shows what it has done so far. */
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
  const parts = await (kind === 'run' ? runParts(hub, record) : groupParts(hub, record));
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
  return { columns: [await runColumn(hub, record)], diff: await textOf(hub, record, 'diff') };
}

async function groupParts(hub: Hub, record: RunRecord): Promise<Parts> {
  const { stateDir } = hub.settings;
  const result = (await summaryOf(hub, record)) as Partial<ReviewResult> & { note?: string };
  const { reviewers, findings, change, warnings, note } = result;
  const errors = errorLines(result.error);
  if (!reviewers) {
    const memberIds = (record.memberIds ?? []).filter((id) => readRecord(stateDir, id));
    const columns = await Promise.all(memberIds.map(async (id) => runColumn(hub, await findRun(hub, id))));
    return { columns, errors, note };
  }
  const excerpts = readExcerpts(stateDir, record.runId);
  const reviewed = reviewers.some(({ verdict }) => verdict !== null);
  return {
    columns: reviewers.map((reviewer) => reviewerColumn(stateDir, reviewer)),
    findings: reviewed ? findings?.map((each, index) => ({ ...each, code: excerpts[index] ?? undefined })) : undefined,
    facts: present([
      ['Files', change?.files.toString()],
      ['Left out', change?.leftOutCount ? String(change.leftOutCount) : undefined],
    ]),
    diff: await textOf(hub, record, 'diff'),
    leftOut: change?.leftOut,
    errors,
    warnings,
  };
}

async function runColumn(hub: Hub, record: RunRecord): Promise<Column> {
  const result = (await summaryOf(hub, record)) as Partial<RunResult>;
  const name = hub.redact(record.label ?? record.agent ?? '');
  const { model = '' } = record;
  return {
    name,
    status: record.status,
    answer: result.finalMessage ?? null,
    durationMs: result.durationMs,
    usage: result.usage,
    facts: present([
      ['Model', name.endsWith(model) ? undefined : hub.redact(model)],
      ['Mode', record.mode === 'workspace_write' ? 'write' : 'read-only'],
      ['Changed', result.changedFiles?.length ? plural(result.changedFiles.length, 'file') : undefined],
    ]),
    errors: errorLines(result.error),
    warnings: result.warnings,
    steps: stepsOf(readEvents(hub.settings.stateDir, record.runId)),
  };
}

function reviewerColumn(stateDir: string, reviewer: Reviewer): Column {
  const { member, status, verdict, summary, prose, durationMs, usage, warnings, runId, repairRunId } = reviewer;
  const steps = stepsOf(readEvents(stateDir, runId));
  const repairSteps = repairRunId ? stepsOf(readEvents(stateDir, repairRunId), steps.at(-1)?.atMs) : [];
  return {
    name: member,
    status,
    verdict: verdict ?? undefined,
    answer: summary ?? prose ?? null,
    durationMs,
    usage,
    facts: repairRunId ? [['Repair turns', '1']] : [],
    errors: errorLines(reviewer.error),
    warnings,
    steps: [...steps, ...repairSteps],
  };
}

function errorLines(error?: ErrorInfo): string[] {
  return error ? [`${error.code}: ${error.message}`] : [];
}

function present(facts: [string, string | undefined][]): Fact[] {
  return facts.flatMap(([label, value]) => (value ? [[label, value] as const] : []));
}
