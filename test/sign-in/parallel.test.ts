import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { shortened } from '../support/durations.js';
import { createRig, EXPIRED_MS, type AgentName } from './rig/rig.js';

/** How long the token server holds its reply back for a second request, which comes sooner if runs do not take turns. */
const SECOND_REQUEST_MS = 4000;

/** One run in each of two hubs, on one expired login. */
async function runTogether(agent: AgentName, { waitMs = SECOND_REQUEST_MS, env = {} } = {}) {
  const rig = await createRig();
  const expired = rig.signIn(agent, EXPIRED_MS);
  const hubs = await Promise.all([rig.startHub(env), rig.startHub(env)]);
  const { requested, release } = rig.tokens.hold();
  const calls = hubs.map((hub) => hub.call('agent_run', { agent, prompt: 'Hello.', cwd: rig.repo }));
  await requested;
  for (const end = Date.now() + waitMs; Date.now() < end && rig.tokens.requests.length < 2;) await sleep(50);
  release();
  const statuses = (await Promise.all(calls)).map(({ status }) => status);
  const sent = rig.tokens.requests.filter(({ token }) => token === expired.refresh).length;
  return { statuses, sent, isSignedIn: rig.isSignedIn(agent) };
}

test.for<AgentName>(['codex', 'opencode', 'claude'])('two hubs spend a refresh token of %s once', async (agent) => {
  expect(await runTogether(agent)).toEqual({ statuses: ['succeeded', 'succeeded'], sent: 1, isSignedIn: true });
});

test.for<AgentName>(['codex', 'opencode'])('control: %s sends it again if runs do not take turns', async (agent) => {
  const { sent } = await runTogether(agent, { waitMs: 60_000, env: shortened({ refreshQueue: 0 }) });
  expect(sent).toBeGreaterThan(1);
});
