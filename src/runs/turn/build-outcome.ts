import type { Failure } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { REDACTED, REDACTION_WARNING, type Redact } from '../../policy/redact.js';
import { statusAfter, type RunOutcome } from '../../records/outcomes.js';
import type { EventTotals } from './event-totals.js';
import { withoutSession } from './without-session.js';

const MESSAGE_CHARS = 4000;

/** What became known on a run's way, apart from what the agent said. */
export type RunFacts = Partial<RunOutcome> & Pick<RunOutcome, 'agent' | 'runId' | 'cwd' | 'mode' | 'warnings'>;

interface Parts {
  facts: RunFacts;
  totals: EventTotals;
  /** Undefined if the run succeeded. */
  failure: Failure | undefined;
  redact: Redact;
}

/** A failed run keeps its session and its last text, so that what was paid for is not lost. */
export function buildOutcome(parts: Parts): RunOutcome {
  const { totals, failure } = parts;
  // An error's message can quote stderr, which was redacted on its way there.
  const quotesRedactedStderr = failure !== undefined && parts.redact(totals.stderr) !== totals.stderr;
  const changed: string[] = [];
  const outcome = assemble({
    ...parts,
    redact(text) {
      const redacted = parts.redact(text);
      if (redacted !== text) changed.push(redacted);
      return redacted;
    },
  });
  // Most of what the totals hold, such as narration, is no part of the outcome.
  const showsRedacted = (totals.wasRedacted || quotesRedactedStderr) && JSON.stringify(outcome).includes(REDACTED);
  if (changed.length > 0 || showsRedacted) outcome.warnings.push(REDACTION_WARNING);
  return outcome;
}

/** The answer as the agent gave it, not redacted. */
export function rawAnswerOf({ verdict, lastText }: EventTotals, failed: boolean): string {
  const final = verdict?.ok ? verdict.answer : '';
  return failed && !final.trim() ? (lastText ?? '') : final;
}

function assemble({ facts, totals, failure: cause, redact }: Parts): RunOutcome {
  const { verdict, denials } = totals;
  const sessionId = totals.sessionId ?? facts.sessionId ?? null;
  const failure = cause && {
    ...(sessionId === null ? withoutSession(cause) : cause),
    message: clip(redact(cause.message), MESSAGE_CHARS),
  };
  const answer = rawAnswerOf(totals, failure !== undefined);
  const wasCut = verdict?.ok === true && verdict.cut === true;
  const { agent, runId, cwd, mode, warnings, ...known } = facts;

  return {
    kind: 'run',
    agent,
    runId,
    status: failure ? statusAfter(failure) : 'succeeded',
    cwd,
    mode,
    finalMessage: answer.trim() ? redact(answer) : null,
    failure,
    warnings: [
      ...(wasCut ? ["The answer was cut off at the model's output limit."] : []),
      ...[...denials].map((denial) => `Denied: ${denial}`),
      // A retry after the very failure that ended the run says nothing new.
      ...[...totals.notes].filter((note) => note !== `Retried after: ${failure?.message ?? ''}`),
      ...(totals.truncated ? ['The output passed AGENT_MAX_OUTPUT_BYTES, so later activity is not listed.'] : []),
      ...warnings.map(redact),
    ],
    exitCode: null,
    signal: null,
    durationMs: 0,
    ...known,
    sessionId,
    truncated: totals.truncated || wasCut,
    activity: totals.activity,
  };
}
