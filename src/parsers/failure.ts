import type { FailureCode } from './events.js';

const PATTERNS: [FailureCode, RegExp][] = [
  ['session_not_found', /no rollout found|session not found|no conversation found/i],
  [
    'rate_limited',
    /(?:status|http|code):? 429\b|too many requests|rate.?limit|usage limit|quota|credit balance|insufficient (?:balance|credits)/i,
  ],
  [
    'not_logged_in',
    /(?:status|http|code):? 401\b|unauthorized|(?:invalid|incorrect|missing).{0,20}api.?key|api.?key is missing|not logged in|(?:log|sign) in again|authentication.(?:failed|error)|no providers? (?:found|are available)/i,
  ],
  [
    'model_unreachable',
    /connection (?:failed|refused|error)|error sending request|(?:cannot|unable to) connect|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|waiting for network/i,
  ],
];

/** The CLIs report causes as text, with a status only sometimes. */
export function classifyFailure(message: string, status?: number): FailureCode | undefined {
  if (status === 401) return 'not_logged_in';
  if (status === 429 || status === 402) return 'rate_limited';
  return PATTERNS.find(([, pattern]) => pattern.test(message))?.[0];
}
