import { describe, expect, test } from 'vitest';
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
