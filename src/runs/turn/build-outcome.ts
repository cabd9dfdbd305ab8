import type { Driver } from '../../agents/agent.js';
import type { ErrorCode } from '../../common/error-codes.js';
import { toErrorInfo } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { REDACTED, REDACTION_WARNING, type Redact } from '../../policy/redact.js';
import type { Mode, RunResult, RunStatus } from '../../records/types.js';
import type { EventTotals } from './event-totals.js';

const MESSAGE_CHARS = 4000;
const STATUS_BY_CODE: Partial<Record<ErrorCode, RunStatus>> = {
  timeout: 'timed_out',
  cancelled: 'cancelled',
  interrupted: 'interrupted',
};

/** What became known on a run's way, apart from what the agent said. */
export interface RunFacts extends Partial<RunResult> {
  agent: string;
  runId: string;
  cwd: string;
  mode: Mode;
  warnings: string[];
}

interface Parts {
  facts: RunFacts;
  totals: EventTotals;
  /** Undefined if the run succeeded. */
  failure: unknown;
  driver?: Driver;
  redact: Redact;
}

/** A failed run keeps its session and its last text, so that what was paid for is not lost. */
export function buildResult(parts: Parts): RunResult {
  const { totals, failure } = parts;
  // An error's message can quote stderr, which was redacted on its way there.
  const quotesRedactedStderr = failure !== undefined && parts.redact(totals.stderr) !== totals.stderr;
  const changed: string[] = [];
  const result = assemble({
    ...parts,
    redact(text) {
      const redacted = parts.redact(text);
      if (redacted !== text) changed.push(redacted);
      return redacted;
    },
  });
  // Most of what a totals holds, such as narration, is no part of the result.
  const showsRedacted = (totals.wasRedacted || quotesRedactedStderr) && JSON.stringify(result).includes(REDACTED);
  if (changed.length > 0 || showsRedacted) result.warnings.push(REDACTION_WARNING);
  return result;
}

/** The answer as the agent gave it, not redacted. */
export function rawAnswerOf({ verdict, lastText }: EventTotals, failed: boolean): string {
  const final = verdict?.ok ? verdict.answer : '';
  return failed && !final.trim() ? (lastText ?? '') : final;
}

function assemble({ facts, totals, failure, driver, redact }: Parts): RunResult {
  const { verdict, denials } = totals;
  const info = failure === undefined ? undefined : toErrorInfo(failure);
  const error = info && { ...info, message: clip(redact(info.message), MESSAGE_CHARS) };
  const status = error ? (STATUS_BY_CODE[error.code] ?? 'failed') : 'succeeded';
  const answer = rawAnswerOf(totals, error !== undefined);
  const wasCut = verdict?.ok === true && verdict.cut === true;
  const sessionId = totals.sessionId ?? facts.sessionId ?? null;
  const { agent, runId, cwd, mode, warnings, events, ...known } = facts;

  return {
    ok: !error,
    agent,
    runId,
    status,
    cwd,
    mode,
    finalMessage: answer.trim() ? redact(answer) : null,
    error,
    errors: error ? [error.message] : [],
    warnings: [
      ...(wasCut ? ["The answer was cut off at the model's output limit."] : []),
      ...[...denials].map((denial) => `Denied: ${denial}`),
      // A retry after the very failure that ended the run says nothing new.
      ...[...totals.notes].filter((note) => note !== `Retried after: ${error?.message ?? ''}`),
      ...(totals.truncated ? ['The output passed AGENT_MAX_OUTPUT_BYTES, so later activity is not listed.'] : []),
      ...warnings.map(redact),
    ],
    exitCode: null,
    signal: null,
    durationMs: 0,
    ...known,
    sessionId,
    timedOut: status === 'timed_out',
    truncated: totals.truncated || wasCut,
    ...driver?.resultFields({ ...totals.activity, sessionId, write: mode === 'workspace_write' }),
    events,
  };
}
