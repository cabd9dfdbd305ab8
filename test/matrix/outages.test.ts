import { describe, expect, test } from 'vitest';
import { apiError, OUTAGES, stageOutage } from '../../scripts/support/outages.js';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { shortened } from '../support/durations.js';
import { createWorkbench } from '../support/workbench.js';

/** Only the waits of the expected failure are shortened: a short `retryWait` would make any backoff a rate limit. */
const SHORT_WAITS = {
  model_unreachable: { networkOutage: 1000 },
  rate_limited: { rateOutage: 1000, retryWait: 5000 },
};

async function runAgainst(agent, script, context, env = {}) {
  const bench = await createWorkbench(context);
  await stageOutage(bench, script);
  return (await bench.startHub(env)).call('agent_run', { agent, cwd: bench.repo, prompt: 'Go' });
}

// How soon each ends is measured by the benchmark.
describe.concurrent.each(AGENT_NAMES)('the real %s', (agent) => {
  test.for(OUTAGES)('names $name', async ({ script, code }, context) => {
    const result = await runAgainst(agent, script, context, shortened(SHORT_WAITS[code]));
    expect(result.error).toMatchObject({ code, hint: expect.any(String) });
  });

  test.for([429, 500])('succeeds after one %i', async (status, context) => {
    let requests = 0;
    const script = () => (requests++ === 0 ? apiError(status, 'api_error', 'Try again.') : { text: 'Recovered.' });
    const result = await runAgainst(agent, script, context);
    expect(result.error ?? result.finalMessage).toBe('Recovered.');
  });
});
