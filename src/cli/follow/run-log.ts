import { statSync } from 'node:fs';
import * as z from 'zod';
import { head, oneLine } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import { readEvents, readJournal, type JournalEvent } from '../../records/journal.js';
import { isActive, readRecord, runFile } from '../../records/store.js';
import type { RunRecord } from '../../records/types.js';
import { describeEvent } from '../../report/steps.js';
import type { Style } from '../output.js';
import { shortenActivity } from '../shorten-activity.js';
import { describeStep, type LogLine } from './describe-step.js';

const MAX_TEXT_CHARS = 200;
const EVENT_STYLES: Record<string, Style> = {
  said: 'dim',
  retried: 'yellow',
  denied: 'yellow',
  warned: 'yellow',
  failed: 'red',
};
const StoredStep = z.looseObject({ at: z.iso.datetime().optional() });

/** `at` is a time of day, in milliseconds. */
export type LogEntry = LogLine & { at: number };

interface Progress {
  cursor: number;
  hasStarted: boolean;
  hasEnded: boolean;
  /** Held back until more work follows, since the last text is the answer. */
  said: string;
}

/** Reads what a run or a workflow and its members have done since the last reading. */
export class RunLog {
  readonly #stateDir: string;
  readonly #runs = new Map<string, Progress>();
  readonly #loggedSteps = new Set<string>();
  #stepCursor = 0;

  constructor({ settings }: Hub) {
    this.#stateDir = settings.stateDir;
  }

  read(record: RunRecord): LogEntry[] {
    const open = (record.memberIds ?? []).filter((runId) => !this.#runs.get(runId)?.hasEnded);
    const runs = record.kind === 'run' ? [record] : open.flatMap((runId) => readRecord(this.#stateDir, runId) ?? []);
    const entries = [...runs.flatMap((run) => this.#readRun(run)), ...this.#readSteps(record)];
    return entries
      .map((entry) => ({ ...entry, text: oneLine(entry.text, MAX_TEXT_CHARS) }))
      .sort((a, b) => a.at - b.at);
  }

  #readRun(run: RunRecord): LogEntry[] {
    const { runId, status, startedAt, endedAt, label: member = run.kind } = run;
    const progress = this.#runs.get(runId) ?? { cursor: 0, hasStarted: false, hasEnded: false, said: '' };
    this.#runs.set(runId, progress);
    const entries: LogEntry[] = [];
    if (startedAt && !progress.hasStarted) entries.push({ at: Date.parse(startedAt), member, text: 'started' });
    progress.hasStarted ||= startedAt !== undefined;

    const { entries: events, cursor } = readEvents(this.#stateDir, runId, progress.cursor);
    progress.cursor = cursor;
    // An event counts from the start of its CLI, which can be long after that of its run. The journal's own time dates it.
    const origin = this.#writtenAt(run, 'events') - (events.at(-1)?.atMs ?? 0);
    for (const event of events)
      for (const [kind, text] of linesOf(event, progress)) {
        const at = Math.min(origin + event.atMs, endedAt ? Date.parse(endedAt) : Date.now());
        entries.push({
          at,
          member: event.member || member,
          text: `${kind} ${shortenActivity(text, run)}`,
          style: EVENT_STYLES[kind],
        });
      }

    progress.hasEnded = !isActive(status);
    if (!progress.hasEnded) return entries;
    const at = endedAt ? Date.parse(endedAt) : Date.now();
    return [
      ...entries,
      status === 'succeeded' ? { at, member, text: 'answered' } : { at, member, text: status, style: 'red' },
    ];
  }

  #readSteps(record: RunRecord): LogEntry[] {
    const { entries, cursor } = readJournal(
      runFile(this.#stateDir, record.runId, 'steps'),
      StoredStep,
      this.#stepCursor,
    );
    this.#stepCursor = cursor;
    const memberOf = (runId: string): string => readRecord(this.#stateDir, runId)?.label ?? '';
    return entries.flatMap((step) => {
      const at = step.at ? Date.parse(step.at) : this.#writtenAt(record, 'steps');
      // A step is journalled again whenever more is known.
      return describeStep(step, memberOf).flatMap((line) => {
        const key = JSON.stringify([step.step, step.runId, step.id, line]);
        if (this.#loggedSteps.has(key)) return [];
        this.#loggedSteps.add(key);
        return { ...line, at };
      });
    });
  }

  #writtenAt({ runId, endedAt }: RunRecord, journal: 'events' | 'steps'): number {
    const written = statSync(runFile(this.#stateDir, runId, journal), { throwIfNoEntry: false })?.mtimeMs;
    return Math.min(written ?? Infinity, endedAt ? Date.parse(endedAt) : Date.now());
  }
}

function linesOf(event: JournalEvent, progress: Progress): [kind: string, text: string][] {
  const lines: [string, string][] = [];
  if (event.type === 'text' ? !event.continues : ['command', 'tool', 'file_change'].includes(event.type)) {
    if (progress.said.trim()) lines.push(['said', progress.said]);
    progress.said = '';
  }
  const [kind, text = ''] = describeEvent(event) ?? [];
  if (kind === 'said') progress.said = head(progress.said + text, MAX_TEXT_CHARS * 4);
  else if (kind !== undefined && kind !== 'answered') lines.push([kind, text]);
  return lines;
}
