// Turns an outcome into the JSON that callers get. Every field that exists only for compatibility is added here.
import { wordFailure, type ErrorInfo } from '../../common/errors.js';
import type { MemberRun, RunOutcome } from '../../records/outcomes.js';
import { USUAL_PAIR } from '../../runs/choose-members.js';
import type { CompareOutcome } from '../../workflows/compare/workflow.js';
import type { ActiveRun } from '../../workflows/history/views.js';
import type { StartedJob } from '../../workflows/jobs.js';
import { findWorkflow, type Outcome } from '../../workflows/registry.js';

const NEVER_STARTED = {
  kind: 'run',
  status: 'failed',
  mode: 'read_only',
  finalMessage: null,
  warnings: [],
  exitCode: null,
  signal: null,
  durationMs: 0,
  sessionId: null,
  truncated: false,
  activity: { commands: [], tools: [], fileChanges: [] },
} satisfies Partial<RunOutcome>;

/** Whatever a call can answer with. */
export type Reply = Outcome | ActiveRun | StartedJob;

/** Each agent adds its own activity lists to these fields. */
export interface RunResult extends Omit<RunOutcome, 'kind' | 'failure' | 'activity'> {
  ok: boolean;
  error?: ErrorInfo;
  errors: string[];
  timedOut: boolean;
}

export interface MemberResult {
  member: string;
  ok: boolean;
  durationMs: number;
  exitStatus: Pick<RunResult, 'exitCode' | 'signal' | 'timedOut'>;
  result: RunResult;
  error?: ErrorInfo;
}

/** `whole` undoes the shortening by which a workflow keeps its result small. */
export function toResult(reply: Reply, { whole = false } = {}): object {
  switch (reply.kind) {
    case 'run':
      return runResult(reply);
    case 'active':
      return { ok: true, ...reply.overview };
    case 'started': {
      const next = 'Call agent_result with this run_id, and wait_seconds to wait.';
      return { ok: true, runId: reply.runId, status: reply.status, next };
    }
    case 'unfinished': {
      const { runId, status, cwd, failure, members } = reply;
      return { ok: false, runId, status, cwd, error: wordFailure(failure), results: members?.map(memberResult) };
    }
    case 'compare': {
      const { ok, results = [], warnings, ...shared } = workflowResult(reply);
      return {
        // A comparison says `ok` of each member, and of itself only where it was cut short.
        ...(reply.failure && { ok }),
        ...shared,
        prompt_preview: reply.promptPreview,
        warnings: warnings.length > 0 ? warnings : undefined,
        ...(reply.areMembersNamed ? { results } : pairFields(reply, results)),
      };
    }
    default:
      return workflowResult(reply, whole);
  }
}

interface WorkflowResult extends Pick<RunResult, 'ok' | 'runId' | 'status' | 'error' | 'cwd' | 'warnings'> {
  note?: string;
  results?: MemberResult[];
}

function workflowResult(outcome: Exclude<Outcome, { kind: 'run' | 'unfinished' }>, whole = false): WorkflowResult {
  const { runId, status, failure, cwd, warnings, members } = outcome;
  const summary = findWorkflow(outcome.kind)?.summarize(outcome, wordFailure);
  return {
    ok: status === 'succeeded',
    runId,
    status,
    error: failure && wordFailure(failure),
    cwd,
    ...((whole && summary?.wholeFields) || summary?.fields),
    ...(summary?.note && { note: summary.note }),
    warnings,
    results: members?.map(memberResult),
  };
}

/** An entry for Codex and one for OpenCode, and the list of all members if those two entries do not hold them. */
function pairFields({ runId, cwd, absences = [] }: CompareOutcome, results: MemberResult[]): object {
  const absent = absences.map(({ agent, failure }) =>
    memberResult({ member: agent, run: { ...NEVER_STARTED, agent, runId, cwd, failure } }),
  );
  const entries = USUAL_PAIR.map((agent) => [...results, ...absent].find(({ result }) => result.agent === agent));
  return {
    ...Object.fromEntries(USUAL_PAIR.map((agent, index) => [agent, entries[index]])),
    ...(results.some((result) => !entries.includes(result)) && { results }),
  };
}

function memberResult({ member, run }: MemberRun): MemberResult {
  const result = runResult(run);
  const { ok, durationMs, exitCode, signal, timedOut, error } = result;
  return { member, ok, durationMs, exitStatus: { exitCode, signal, timedOut }, result, error };
}

function runResult(outcome: RunOutcome): RunResult {
  const { kind, failure, activity, events, ...fields } = outcome;
  return {
    ok: !failure,
    ...fields,
    error: failure && wordFailure(failure),
    errors: failure ? [failure.message] : [],
    timedOut: outcome.status === 'timed_out',
    ...agentFields(outcome),
    events,
  };
}

function agentFields({ agent, mode, sessionId, activity: { commands, tools, fileChanges } }: RunOutcome): object {
  if (agent === 'codex') return { threadId: sessionId, commands, fileChanges };
  if (agent !== 'opencode') return { ...(commands.length > 0 && { commands }), tools, fileChanges };
  const paths = [...new Set(fileChanges.map(({ path }) => path))];
  return { autoApprove: mode === 'workspace_write', tools, fileChanges: paths };
}
