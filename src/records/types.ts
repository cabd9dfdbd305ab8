import type { ErrorInfo } from '../common/errors.js';
import type { Usage } from '../common/usage.js';
import type { DiffSummary } from '../git/tree-diff.js';
import type { AgentEvent } from '../parsers/events.js';
import type { ProcessId } from '../process/process-table.js';

export type Mode = 'read_only' | 'workspace_write';
export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'timed_out' | 'cancelled' | 'interrupted';

export interface RunRequest {
  agent: string;
  prompt: string;
  /** Without it the agent runs read-only in an empty directory of the hub's, which needs no allowed root. */
  cwd?: string;
  mode: Mode;
  model?: string;
  effort?: string;
  sessionId?: string;
  /** One of the CLI's own named agents, which lends its prompt and model. */
  persona?: string;
  timeoutSeconds?: number;
  outputMode?: 'final' | 'events';
  isolation?: 'none' | 'worktree';
  /** Names the run in progress messages and records; the agent's name by default. */
  label?: string;
  /** For `doctor --prove`: the CLI talks to this loopback server in place of its provider. */
  scriptedModelUrl?: string;
}

/** Each agent adds its own activity lists to these fields. */
export interface RunResult {
  ok: boolean;
  agent: string;
  runId: string;
  status: RunStatus;
  cwd: string;
  mode: Mode;
  finalMessage: string | null;
  sessionId: string | null;
  error?: ErrorInfo;
  errors: string[];
  warnings: string[];
  usage?: Usage;
  sandbox?: 'os' | 'permissions';
  changedFiles?: string[];
  diffSummary?: DiffSummary;
  /** Where an isolated run worked. */
  worktree?: string;
  exitCode: number | null;
  signal: string | null;
  timedOut: boolean;
  truncated: boolean;
  durationMs: number;
  events?: unknown[];
  nextOffset?: number;
}

export interface CompareEntry {
  /** `NAME` or `NAME:MODEL`. */
  member: string;
  ok: boolean;
  durationMs: number;
  exitStatus: { exitCode: number | null; signal: string | null; timedOut: boolean };
  result: RunResult;
  error?: ErrorInfo;
}

/** With `agents` the entries are in `results`; without, each is under its agent's name. */
export interface CompareResult {
  runId: string;
  status: RunStatus;
  prompt_preview: string;
  cwd: string;
  parallel: boolean;
  note: string;
  warnings?: string[];
  results?: CompareEntry[];
  [agent: string]: unknown;
}

export type RunKind = 'run' | 'compare' | 'review';

/** The small part of a run's record. Its request, events, result and patch are files beside it. */
export interface RunRecord {
  version: 1;
  runId: string;
  kind: RunKind;
  status: RunStatus;
  /** The real path. A record without one (a refused cwd, or the hub's empty directory) is found only by its id. */
  cwd?: string;
  /** The start of the prompt, or what was reviewed. */
  title: string;
  agent?: string;
  label?: string;
  model?: string;
  mode?: Mode;
  background: boolean;
  parentId?: string;
  /** The runs of a comparison or review, in the order they began. */
  memberIds?: string[];
  createdAt: string;
  startedAt?: string;
  /** When the run must have ended. */
  deadline?: string;
  endedAt?: string;
  owner: ProcessId;
  sessionId?: string;
  activity?: string;
  usage?: Usage;
  worktreeId?: string;
}

/** A redacted event, with the milliseconds since the CLI started. */
export type TimedEvent = AgentEvent & { atMs: number };
