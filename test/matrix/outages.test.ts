import { describe, expect, test } from 'vitest';
import { apiError, OUTAGES, stageOutage } from '../../scripts/support/outages.js';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { createWorkbench } from '../support/workbench.js';

async function runAgainst(agent, script, context) {
  const bench = await createWorkbench(context);
  await stageOutage(bench, script);
  return (await bench.startHub()).call('agent_run', { agent, cwd: bench.repo, prompt: 'Go' });
}

// How soon each ends is measured by the benchmark.
describe.concurrent.each(AGENT_NAMES)('the real %s', (agent) => {
  test.for(OUTAGES)('names $name', { timeout: 280_000 }, async ({ script, code }, context) => {
    const result = await runAgainst(agent, script, context);
    expect(result.error).toMatchObject({ code, hint: expect.any(String) });
  });

  test.for([429, 500])('succeeds after one %i', async (status, context) => {
    let requests = 0;
    const script = () => (requests++ === 0 ? apiError(status, 'api_error', 'Try again.') : { text: 'Recovered.' });
    const result = await runAgainst(agent, script, context);
    expect(result.error ?? result.finalMessage).toBe('Recovered.');
  });
});
