import { expect, test } from 'vitest';
import { createWorkbench } from '../support/workbench.js';
import { runGemini } from './gemini-bench.js';

const EXCEEDED = 'You exceeded your current quota, please check your plan and billing details.';

/** An error of the Gemini API, which tells a limit per day from one per minute only in its details. */
function googleError(code: number, status: string, message: string, details: Record<string, object> = {}) {
  const list = Object.entries(details).map(([type, rest]) => ({
    '@type': `type.googleapis.com/google.rpc.${type}`,
    ...rest,
  }));
  return { status: code, body: { error: { code, status, message, details: list } } };
}

const overLimit = (quotaId: string) =>
  googleError(429, 'RESOURCE_EXHAUSTED', `${EXCEEDED}\nPlease retry in 45.5s.`, {
    QuotaFailure: { violations: [{ quotaId }] },
    RetryInfo: { retryDelay: '45s' },
  });

test("the real Gemini CLI names each of Google's refusals, and only a spent quota is remembered", async () => {
  const bench = await createWorkbench();
  const failureAt = async (reply) => {
    bench.model.play(() => reply);
    const { code, kind, retryAt } = (await runGemini(bench)).error;
    return { code, kind, retryAt, remembered: /gemini.* out of quota/.test((await bench.cli(['usage'])).stdout) };
  };
  const badKey = googleError(400, 'INVALID_ARGUMENT', 'API key not valid. Please pass a valid API key.');
  expect(await failureAt(badKey)).toEqual({ code: 'not_logged_in', kind: 'auth', remembered: false });
  expect(await failureAt(overLimit('GenerateRequestsPerMinutePerProjectPerModel-FreeTier'))).toEqual({
    code: 'rate_limited',
    kind: 'rate',
    retryAt: expect.any(String),
    remembered: false,
  });
  expect(await failureAt(overLimit('GenerateRequestsPerDayPerProjectPerModel-FreeTier'))).toEqual({
    code: 'rate_limited',
    kind: 'quota',
    remembered: true,
  });
});
