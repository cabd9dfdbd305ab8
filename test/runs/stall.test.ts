import { expect, test } from 'vitest';
import { createFakeBench } from '../support/fake.js';

const reconnect = { emit: { type: 'error', message: 'Reconnecting... 1/5 (high demand)' } };

test('silence and endless retries are a stall, but slow work is not', async () => {
  const { run } = await createFakeBench({ AGENT_STALL_SECONDS: '4' });
  // Each goes on for longer than the limit and then answers, so only a stall keeps it from succeeding.
  const repeated = (step, times) => Array.from({ length: times }, () => [step, { sleep: 200 }]).flat();
  const [silent, retrying, working] = await Promise.all([
    run([{ narrate: 'So far' }, { sleep: 20_000 }, { answer: 'A' }]),
    run([{ narrate: 'So far' }, ...repeated(reconnect, 100), { answer: 'A' }]),
    run([...repeated({ narrate: 'More' }, 30), { answer: 'A' }]),
  ]);
  expect(silent).toMatchObject({ error: { code: 'stalled' }, finalMessage: 'So far' });
  expect(retrying).toMatchObject({ error: { code: 'stalled', message: expect.stringContaining('high demand') } });
  expect(working.ok).toBe(true);
});
