import { describe, expect, test } from 'vitest';
import { createFakeBench } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

describe('a 403 for a lapsed plan', () => {
  test.for(['codex', 'opencode', 'claude'])('is a matter of the login from the real %s', async (agent) => {
    const bench = await createWorkbench();
    const error = { type: 'permission_error', message: 'Your plan has lapsed.' };
    bench.model.play(() => ({ status: 403, body: { type: 'error', error } }));
    const { stdout } = await bench.cli(['run', agent, 'hi', '--json']);
    expect(JSON.parse(stdout).error).toMatchObject({ code: 'not_logged_in', kind: 'auth' });
  });
});

test('the real OpenCode is stopped before it asks again for an allowance that is spent', async () => {
  const bench = await createWorkbench();
  const error = { type: 'usage_limit_reached', message: 'The usage limit has been reached' };
  let requests = 0;
  bench.model.play(() => (requests++, { status: 429, headers: { 'retry-after': '20' }, body: { error } }));
  const { stdout } = await bench.cli(['run', 'opencode', 'hi', '--json']);
  expect(JSON.parse(stdout).error).toMatchObject({ code: 'rate_limited', kind: 'quota' });
  expect(requests).toBe(1);
});

test('a CLI that runs out of disk is reported as that', async () => {
  const bench = await createFakeBench();
  const { error } = await bench.run([{ stderr: 'Error: Disk quota exceeded (os error 122)' }, { exit: 1 }]);
  expect(error).toMatchObject({ code: 'storage_failed', hint: expect.stringContaining('disk space') });
});
