import { defaultsOf, type ErrorCode } from '../../common/error-codes.js';
import type { Failure } from '../../common/errors.js';
import { remedy, type Remedy } from '../../common/remedy.js';

const START_AFRESH: Partial<Record<ErrorCode, Remedy>> = {
  timeout: remedy`Raise ${'timeout'}, or use ${'background'}.`,
  stalled: ['Start the task again. Raise AGENT_STALL_SECONDS if long silences are normal for this task.'],
  cancelled: ['Start the task again if the work is still wanted.'],
  interrupted: ['Start the task again.'],
};

/** The failure of a run that has no session to continue. Advice before or after the code's usual remedy is kept. */
export function withoutSession(failure: Failure): Failure {
  const afresh = START_AFRESH[failure.code];
  const [, usual] = defaultsOf(failure.code);
  const start = failure.remedy.findIndex((part) => part === usual[0]);
  if (!afresh || start < 0) return failure;
  return { ...failure, remedy: failure.remedy.toSpliced(start, usual.length, ...afresh) };
}
