import { randomBytes } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory, readJson } from '../common/files.js';
import { asObject, type JsonObject } from '../common/json.js';
import type { RunStatus } from './schemas.js';
import { RunRecord } from './types.js';

// A run's folder. The version in record.json is also that of each file that names none of its own.
const FILES = {
  /** This file's modification time is the owner's heartbeat. */
  record: 'record.json',
  request: 'request.json',
  events: 'events.jsonl',
  /** A workflow's finished steps. */
  steps: 'steps.jsonl',
  result: 'result.json',
  /** A write run's is exact, and so the one file here that is not redacted. */
  patch: 'patch.diff',
  /** This file's presence asks the run's owner to stop. */
  cancel: 'cancel',
};
const RUN_ID = /^\d{8}-\d{6}-[\da-f]{13}$/;

/** Ids sort by time, so listing and pruning need not open a record. */
export function newRunId(now: Date = new Date()): string {
  const stamp = now.toISOString().replace(/\D/g, '');
  return `${stamp.slice(0, 8)}-${stamp.slice(8, 14)}-${stamp.slice(14)}${randomBytes(5).toString('hex')}`;
}

export function runFolder(stateDir: string, runId: string): string {
  return join(stateDir, 'runs', runId);
}

export function runFile(stateDir: string, runId: string, file: keyof typeof FILES): string {
  return join(runFolder(stateDir, runId), FILES[file]);
}

/** Newest first. */
export function allRunIds(stateDir: string): string[] {
  return listDirectory(join(stateDir, 'runs'))
    .filter((name) => RUN_ID.test(name))
    .sort()
    .reverse();
}

export function isActive(status: RunStatus): boolean {
  return status === 'queued' || status === 'running';
}

/** Undefined for a record that is missing, damaged or of a later version. */
export function readRecord(stateDir: string, runId: string): RunRecord | undefined {
  if (!RUN_ID.test(runId)) return undefined;
  const record = RunRecord.safeParse(readJson(runFile(stateDir, runId, 'record'))).data;
  return record?.runId === runId ? record : undefined;
}

/** A run itself, or those members of a workflow that could leave a patch. */
export function writingRuns(stateDir: string, record: RunRecord): RunRecord[] {
  if (record.memberIds === undefined) return [record];
  if (record.mode !== 'workspace_write') return [];
  return record.memberIds
    .flatMap((runId) => readRecord(stateDir, runId) ?? [])
    .filter(({ mode }) => mode === 'workspace_write');
}

export function readRequest(stateDir: string, runId: string): JsonObject {
  return asObject(readJson(runFile(stateDir, runId, 'request')));
}

/** The version of result.json. In version 1 the file names no version, and holds the result as the caller got it. */
export const OUTCOME_VERSION = 2;

export function serializeOutcome(outcome: { kind: string }): string {
  return JSON.stringify({ version: OUTCOME_VERSION, ...outcome });
}

export function hasResult(stateDir: string, runId: string): boolean {
  return existsSync(runFile(stateDir, runId, 'result'));
}

export function hasPatch(stateDir: string, runId: string): boolean {
  return Boolean(statSync(runFile(stateDir, runId, 'patch'), { throwIfNoEntry: false })?.size);
}
