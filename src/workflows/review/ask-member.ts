import { askForJson, type AnswerForm, type JsonAnswer } from '../../common/ask-for-json.js';
import type { ErrorCode } from '../../common/error-codes.js';
import { HubError, toFailure } from '../../common/errors.js';
import { remedy, type Remedy } from '../../common/remedy.js';
import { clip } from '../../common/text.js';
import { sumReported } from '../../common/usage.js';
import type { RunOutcome } from '../../records/outcomes.js';
import type { Seat } from '../../runs/fallback/seats.js';
import { addressedTo } from '../../runs/members.js';
import type { RunRequest } from '../../runs/request.js';
import { runAgentForAnswer, type RunWithAnswer } from '../../runs/run-agent.js';
import type { RunOptions } from '../../runs/turn/state.js';
import type { Panel } from './panel.js';
import type { Turn } from './types.js';

/** A repair only restates an answer. */
export const REPAIR_SECONDS = 180;
const MAX_REPEATED_CHARS = 60_000;

/** A run's own remedy for these is to continue its session, which gives no review. */
const REVIEW_REMEDIES: Partial<Record<ErrorCode, Remedy>> = {
  timeout: remedy`Review again with a larger ${'timeout'}, or use ${'background'}.`,
  stalled: ['Review again. Raise AGENT_STALL_SECONDS if long silences are normal for this model.'],
  empty_answer: ['Review again, or use another model.'],
  cancelled: ['Review again if this opinion is still wanted.'],
  interrupted: ['Review again if this opinion is still wanted.'],
};

export interface Question<Value> {
  request: Pick<RunRequest, 'prompt' | 'role' | 'isolation'> & Partial<Pick<RunRequest, 'mode'>>;
  form: AnswerForm<Value>;
  /** The form in words, for a repair. */
  formText: string;
  /** What the answer should be, such as "a review". */
  noun: string;
  /** Laid over the panel's. */
  options?: RunOptions;
}

export interface MemberAnswer<Value> extends JsonAnswer<RunWithAnswer, Value> {
  turn: Turn;
}

/**
 * Asks the seat's member or a stand-in in a fresh session, and once more if the answer is not in the form. It never
 * throws, and does not redact.
 */
export async function askMember<Value>(
  panel: Panel,
  seat: Seat,
  { request, form, formText, noun, options }: Question<Value>,
): Promise<MemberAnswer<Value>> {
  const { hub, context, effort, timeoutSeconds, change } = panel;
  const run = (more: Partial<RunRequest>, moreOptions?: RunOptions): Promise<RunWithAnswer> => {
    const usual = { ...addressedTo(seat.member, effort), cwd: change.cwd, timeoutSeconds, mode: 'read_only' } as const;
    return runAgentForAnswer(hub, { ...usual, ...request, ...more }, context, {
      ...panel.options,
      ...options,
      ...moreOptions,
    });
  };
  const answer = await askForJson({
    form,
    ask: () => run({}, { seat }),
    askToRepair: (problem, { sessionId, finalMessage }) =>
      run({
        prompt: repairPrompt(problem, formText, sessionId ? undefined : clip(finalMessage ?? '', MAX_REPEATED_CHARS)),
        mode: 'read_only',
        isolation: undefined,
        sessionId: sessionId ?? undefined,
        timeoutSeconds: Math.min(timeoutSeconds, REPAIR_SECONDS),
      }),
    textOf: ({ rawAnswer }) => rawAnswer,
    isComplete: ({ failure }) => !failure,
    signal: context.signal,
  });

  const { reading, first, repair, used } = answer;
  const turn = describeTurn(seat.member.label, first, repair);
  if (reading.loss) {
    turn.prose = used.rawAnswer;
    turn.warnings = [...(turn.warnings ?? []), `${reading.loss.warning} The whole text is kept, in run ${used.runId}.`];
  }
  if (reading.problem === undefined) return { ...answer, turn };
  if (first.rawAnswer.trim()) turn.prose = first.rawAnswer;
  if (!first.failure) {
    const why = repair?.failure ? `The repair turn failed: ${repair.failure.message}` : `${reading.problem}.`;
    turn.status = 'failed';
    turn.failure = toFailure(new HubError('invalid_response', `The answer is not ${noun} in JSON. ${why}`));
  }
  return { ...answer, turn };
}

export function describeTurn(member: string, first: RunOutcome, repair?: RunOutcome): Turn {
  const usages = [first, repair].flatMap((run) => run?.usage ?? []);
  const warnings = [...new Set([...first.warnings, ...(repair?.warnings ?? [])])];
  return {
    member,
    model: first.model,
    fallbackFrom: first.fallbackFrom,
    status: first.status,
    runId: first.runId,
    sessionId: first.sessionId ?? undefined,
    repairRunId: repair?.runId,
    usage: sumReported(usages),
    durationMs: first.durationMs + (repair?.durationMs ?? 0),
    warnings: warnings.length > 0 ? warnings : undefined,
    failure: first.failure && { ...first.failure, remedy: REVIEW_REMEDIES[first.failure.code] ?? first.failure.remedy },
  };
}

/** `earlier` is the answer itself, for a member whose session can't be continued. */
function repairPrompt(problem: string, formText: string, earlier?: string): string {
  return [
    earlier && `You answered a request in a code review with this:\n<answer>\n${earlier}\n</answer>`,
    `Your answer could not be read. ${problem}.`,
    'Give the same answer again in the form below. Do not review anew.',
    formText,
  ]
    .filter(Boolean)
    .join('\n\n');
}
