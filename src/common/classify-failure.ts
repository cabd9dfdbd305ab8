import type { FailureKind } from './error-codes.js';

/** What a CLI or an API said of a failed request to a model. */
export interface FailureReport {
  text: string;
  /** The HTTP status, which a CLI passes on only sometimes. */
  status?: number;
  /** The wait that was announced beside the text, as in a Retry-After header. */
  waitMs?: number;
}

export interface Classification {
  /** Undefined if the report names no cause that the hub knows. */
  kind?: Extract<FailureKind, 'quota' | 'rate' | 'auth' | 'network'>;
  retryAt?: string;
}

const SPENT =
  /billing_error|insufficient[_ ](?:quota|balance|credits)|credit[_ ]balance|(?:spend|usage|billing_hard)[_ ]limit|hit your (?:[\w-]+ )?limit/i;
/** Google gives a model that the plan lacks a limit of 0. */
const SPENT_AT_GOOGLE = /\bspend(?:ing)? cap\b|exhausted your daily quota|INSUFFICIENT_G1_CREDITS|\blimit: 0(?!\.?\d)/i;
const QUOTA = /(?<!e\.g\. check )\bquota\b(?![^]{0,200}per.?minute)/i;
const RATE_LIMITED = [
  /(?:status|http|code|error|failed):? 429\b|too many requests|rate.?limit|\bquota\b/i,
  /exhausted your capacity|no capacity available|resource(?:_| | has been )exhausted/i,
];
/** What the system says of a disk. It has the word "quota", and no provider is at fault. */
const DISK_FULL = /dis[ck] quota|\bE(?:DQUOT|NOSPC)\b|no space left on device|disk is full|os error (?:28|122)\b/i;
const SIGNED_OUT = [
  /(?:status|http|code|error):? 401\b|unauthorized|(?:invalid|incorrect|missing).{0,20}api.?key|api.?key is missing/i,
  /not logged in|(?:log|sign) in again|run \/login|authentication.(?:failed|error)|no providers? (?:found|are available)/i,
  /token refresh failed(?!: (?:408|5\d\d))|invalid_grant|\btoken (?:has |is |was )?(?:been )?(?:expired|revoked|already used)/i,
  /could not load (?:\w+ ){0,2}credentials|security token .{0,40}(?:expired|invalid)|oauth_org_not_allowed/i,
  /API key (?:not valid|expired)|API_KEY_INVALID|\bUNAUTHENTICATED\b|invalid authentication credentials/i,
];
const UNREACHABLE = [
  /connection (?:failed|refused|error)|error sending request|(?:cannot|unable to) connect|waiting for network/i,
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:NET|HOST)UNREACH|token refresh failed: (?:408|5\d\d)/i,
  // All that Codex says, on a subscription, of a dead proxy or a certificate that it does not trust.
  /workspace routing discovery (?:failed|timed out)/i,
  /unable.to.(?:verify.(?:leaf|the first)|get.(?:local.)?issuer)|self.signed.cert/i,
];
const PATTERNS: [Classification['kind'], RegExp[]][] = [
  ['rate', RATE_LIMITED],
  ['auth', SIGNED_OUT],
  ['network', UNREACHABLE],
];
const FORBIDDEN = /(?:status|http|code|error):? 403\b|^forbidden\b/i;
/** A 403 that is about the request's content, and not about the account. */
const MODERATED = /moderat|flagged|guardrail|content.(?:policy|filter)/i;
const MS_BY_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
/** A longer wait than a year is a provider's mistake. */
const MAX_WAIT_MS = 366 * 86_400_000;
/** A "quota" that is back this soon is a limit per minute. */
const MAX_RATE_WAIT_MS = 60_000;

/** The one place that reads a provider's words, for CLIs and APIs alike. */
export function classifyFailure({ text, status, waitMs }: FailureReport, now: Date = new Date()): Classification {
  const kind = kindOf(text, status);
  const namedWaitMs = kind === 'quota' || kind === 'rate' ? (spanIn(text) ?? clockTimeIn(text, now)) : undefined;
  const untilMs = waitMs ?? namedWaitMs ?? NaN;
  const isKnown = untilMs >= 0 && untilMs <= MAX_WAIT_MS;
  return { kind, retryAt: isKnown ? new Date(now.getTime() + untilMs).toISOString() : undefined };
}

function kindOf(text: string, status: number | undefined): Classification['kind'] {
  if (status === 401) return 'auth';
  if (status === 402) return 'quota';
  if (status === undefined && namesFullDisk(text)) return undefined;
  const isQuota = namesSpentAllowance(text) || (QUOTA.test(text) && (spanIn(text) ?? Infinity) > MAX_RATE_WAIT_MS);
  if (status === 429) return isQuota ? 'quota' : 'rate';
  const named = isQuota ? 'quota' : PATTERNS.find(([, patterns]) => patterns.some((each) => each.test(text)))?.[0];
  if (status !== 403 && !FORBIDDEN.test(text)) return named;
  return MODERATED.test(text) ? undefined : (named ?? 'auth');
}

/** The word "quota" alone does not say so: some providers use it for a limit that passes in moments. */
export function namesSpentAllowance(text: string): boolean {
  return SPENT.test(text) || SPENT_AT_GOOGLE.test(text);
}

export function namesFullDisk(text: string): boolean {
  return DISK_FULL.test(text);
}

/** As in "try again in 2 hours 5 minutes", or "reset after 1m30s". */
function spanIn(text: string): number | undefined {
  const span =
    /(?:try again|retry|resets?) (?:in|after) ((?:[\d.]{1,9} ?[a-z]{1,12}[ ,]{0,2}){1,4})/i.exec(text)?.[1] ?? '';
  const parts = [...span.toLowerCase().matchAll(/([\d.]+) ?(ms|millis|[smhd])/g)];
  if (parts.length === 0) return undefined;
  return parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (MS_BY_UNIT[unit] ?? 1), 0);
}

/** As in "try again at Jan 3rd, 2027 4:05 PM", or "resets 3pm". A CLI prints these in this machine's time zone. */
function clockTimeIn(text: string, now: Date): number | undefined {
  const match =
    /(?:try again at|resets(?: at)?) (?:([a-z]{3}) (\d\d?)\w{0,2}, (\d{4}) )?(\d\d?)(?::(\d\d))? ?([ap])m\b/i.exec(
      text,
    );
  if (!match) return undefined;
  const [, month, day, year, hour, minute = '0', half = ''] = match;
  const time = month ? new Date(`${month} ${day} ${year}`) : new Date(now);
  time.setHours((Number(hour) % 12) + (half.toLowerCase() === 'p' ? 12 : 0), Number(minute), 0, 0);
  if (!month && time < now) time.setDate(time.getDate() + 1);
  return time.getTime() - now.getTime();
}
