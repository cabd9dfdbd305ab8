import { describe, expect, test } from 'vitest';
import { AGENTS, createRig, EXPIRED_MS, FRESH_MS } from './rig/rig.js';

describe.each(AGENTS)('%s, signed in by subscription behind a proxy', (agent) => {
  test('refreshes an expired login through the hub, and the plain CLI goes on with it', async () => {
    const rig = await createRig();
    const expired = rig.signIn(agent, EXPIRED_MS);
    const hub = await rig.startHub();

    const result = await hub.call('agent_run', { agent, prompt: 'Hello.', cwd: rig.repo });
    expect(result).toMatchObject({ status: 'succeeded' });
    expect(rig.isSignedIn(agent)).toBe(true);

    expect((await rig.runPlainTurn(agent)).stdout).toContain('Scripted answer.');
    expect(rig.tokens.requests).toEqual([{ token: expired.refresh, granted: true }]);
  });

  test('is rate_limited at the first reply that the usage limit is reached', async () => {
    const rig = await createRig();
    rig.signIn(agent, FRESH_MS);
    rig.tokens.account.isOverLimit = true;
    const hub = await rig.startHub();

    const { error } = await hub.call('agent_run', { agent, prompt: 'Hello.', cwd: rig.repo });
    expect(error).toMatchObject({ code: 'rate_limited', kind: 'quota' });
    expect(rig.seen.filter((request) => /^POST .*\/(?:responses|messages)$/.test(request))).toHaveLength(1);
  });

  test('is not_logged_in with a dead login, in each of two parallel runs', async () => {
    const rig = await createRig();
    rig.tokens.revoke(rig.signIn(agent, EXPIRED_MS));
    const hub = await rig.startHub();

    const run = () => hub.call('agent_run', { agent, prompt: 'Hello.', cwd: rig.repo });
    for (const { error } of await Promise.all([run(), run()])) {
      expect(error).toMatchObject({ code: 'not_logged_in', hint: expect.stringContaining('login`') });
      if (agent === 'opencode') expect(error.message).toContain('Token refresh failed: 401');
    }
  });
});
