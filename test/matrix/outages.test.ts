import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configureHome } from '../../scripts/support/scripted-home.js';
import { AGENT_NAMES } from '../../src/agents/table.js';
import { startScriptedModel } from '../../src/selftest/scripted-model.js';
import { createWorkbench } from '../support/workbench.js';

const reply = (status, type, message, headers?) => ({
  status,
  headers,
  body: { type: 'error', error: { type, code: type, message } },
});

/** Runs with each CLI's own default retries. `script` may be undefined, for a port that nobody listens on. */
async function runAgainst(agent, script, context) {
  const bench = await createWorkbench(context);
  if (script) bench.model.play(script);
  else {
    const closed = await startScriptedModel();
    await closed.close();
    configureHome(bench.home, closed.url);
  }
  const config = join(bench.home, '.codex/config.toml');
  bench.write(config, readFileSync(config, 'utf8').replace(/^.*_max_retries.*$/gm, ''));
  return (await bench.startHub()).call('agent_run', { agent, cwd: bench.repo, prompt: 'Go' });
}

// How soon each ends is measured by the benchmark.
describe.each(AGENT_NAMES)('the real %s', (agent) => {
  test.concurrent.for([
    ['a 401', () => reply(401, 'invalid_api_key', 'Incorrect API key provided.'), 'not_logged_in'],
    ['a refused connection', undefined, 'model_unreachable'],
    ['a spent quota', () => reply(429, 'insufficient_quota', 'You exceeded your current quota.'), 'rate_limited'],
    [
      'a Retry-After of an hour',
      () => reply(429, 'rate_limit_error', 'Slow down.', { 'retry-after': '3600' }),
      'rate_limited',
    ],
  ])('names %s', { timeout: 280_000 }, async ([, script, code], context) => {
    const result = await runAgainst(agent, script, context);
    expect(result.error).toMatchObject({ code, hint: expect.any(String) });
  });

  test.for([429, 500])('succeeds after one %i', async (status, context) => {
    let requests = 0;
    const script = () => (requests++ === 0 ? reply(status, 'api_error', 'Try again.') : { text: 'Recovered.' });
    const result = await runAgainst(agent, script, context);
    expect(result.error ?? result.finalMessage).toBe('Recovered.');
  });
});
