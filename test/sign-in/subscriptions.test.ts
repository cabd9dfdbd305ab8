import { describe, expect, test } from 'vitest';
import { AGENTS, createRig, EXPIRED_MS } from './rig/rig.js';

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
});
