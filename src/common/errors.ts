import { defaultsOf, type ErrorCode, type FailureKind } from './error-codes.js';
import { wordRemedy, type Remedy, type Vocabulary } from './remedy.js';

/** Why something failed, as data. */
export interface Failure {
  code: ErrorCode;
  message: string;
  kind: FailureKind;
  /** When the provider will take requests again, in ISO 8601, if it said so. */
  retryAt?: string;
  remedy: Remedy;
}

/** A failure as a caller gets it, with its remedy in that caller's words. */
export interface ErrorInfo extends Omit<Failure, 'remedy'> {
  hint: string;
}

/** A failure on its way up the stack. Anything else that is thrown is reported as `internal_error`. */
export class HubError extends Error implements Failure {
  readonly code: ErrorCode;
  readonly kind: FailureKind;
  readonly retryAt: string | undefined;
  readonly remedy: Remedy;

  constructor(
    code: ErrorCode,
    message: string,
    remedy?: string | Remedy,
    cause: Partial<Pick<Failure, 'kind' | 'retryAt'>> = {},
  ) {
    super(message);
    const [usualKind, usualRemedy] = defaultsOf(code);
    const chosen = remedy ?? usualRemedy;
    this.code = code;
    this.kind = cause.kind ?? usualKind;
    this.retryAt = cause.retryAt;
    this.remedy = typeof chosen === 'string' ? [chosen] : chosen;
  }

  /** The remedy for an MCP host. */
  get hint(): string {
    return wordRemedy(this.remedy);
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is HubError {
  return error instanceof HubError && error.code === code;
}

export function restartNeeded(): HubError {
  return new HubError('restart_needed', "The hub's files were replaced or removed after it started, as by an upgrade.");
}

/** `error` as a failure that the caller can act on, unless it is a bug. */
export function asHubError(error: unknown): HubError | undefined {
  if (error instanceof HubError) return error;
  const code = error instanceof Error ? (error as NodeJS.ErrnoException).code : undefined;
  // The bundle imports nothing but its own chunks, so a missing module means that they were replaced.
  if (code === 'ERR_MODULE_NOT_FOUND') return restartNeeded();
  if (code !== 'ENOSPC' && code !== 'EDQUOT') return undefined;
  return new HubError('storage_failed', messageOf(error), 'Free some disk space in AGENT_STATE_DIR and TMPDIR.');
}

export function toFailure(thrown: unknown): Failure {
  const { code, message, kind, retryAt, remedy } =
    asHubError(thrown) ?? new HubError('internal_error', messageOf(thrown));
  return { code, message, kind, retryAt, remedy };
}

export function wordFailure({ code, message, kind, retryAt, remedy }: Failure, vocabulary?: Vocabulary): ErrorInfo {
  return { code, message, hint: wordRemedy(remedy, vocabulary), kind, retryAt };
}

export function toErrorInfo(thrown: unknown, vocabulary?: Vocabulary): ErrorInfo {
  return wordFailure(toFailure(thrown), vocabulary);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
