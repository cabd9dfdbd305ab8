import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { shortened } from '../support/durations.js';
import { createRig, EXPIRED_MS, FRESH_MS, type AgentName, type Rig } from './rig/rig.js';

/** How long the token server holds its reply back for a second request, which comes sooner if runs do not take turns. */
const SECOND_REQUEST_MS = 4000;

/** The login is fresh until both runs have asked the model, which then has each of them call a tool and ask again. */
function expireInMidRun(rig: Rig, agent: AgentName) {
  rig.signIn(agent, FRESH_MS);
  let arrived = 0;
  let letGo = () => {};
  const bothArrived = new Promise<void>((resolve) => (letGo = resolve));
  rig.model.play(async ({ toolResults }) => {
    if (toolResults.length > 0) return { text: 'Done.' };
    if (++arrived === 2) {
      rig.signIn(agent, EXPIRED_MS);
      letGo();
    }
    await bothArrived;
    return { tool: { name: 'glob', args: { pattern: 'none' } } };
  });
}

/** One run in each of two hubs, on one login that has expired. */
async function runTogether(agent: AgentName, { waitMs = SECOND_REQUEST_MS, env = {}, midRun = false } = {}) {
  const rig = await createRig();
  if (midRun) expireInMidRun(rig, agent);
  else rig.signIn(agent, EXPIRED_MS);
  const hubs = await Promise.all([rig.startHub(env), rig.startHub(env)]);
  const { requested, release } = rig.tokens.hold();
  const calls = hubs.map((hub) => hub.call('agent_run', { agent, prompt: 'Hello.', cwd: rig.repo }));
  await requested;
  for (const end = Date.now() + waitMs; Date.now() < end && rig.tokens.requests.length < 2;) await sleep(50);
  release();
  const statuses = (await Promise.all(calls)).map(({ status }) => status);
  const sent = rig.tokens.requests.length;
  return { statuses, sent, isSignedIn: rig.isSignedIn(agent) };
}

test.for<[AgentName, boolean]>([
  ['codex', false],
  ['claude', false],
  ['opencode', false],
  ['opencode', true],
])('two hubs spend a refresh token of %s once (it expires in mid-run: %s)', async ([agent, midRun]) => {
  const expected = { statuses: ['succeeded', 'succeeded'], sent: 1, isSignedIn: true };
  expect(await runTogether(agent, { midRun })).toEqual(expected);
});

test.for<[AgentName, boolean]>([
  ['codex', false],
  ['opencode', true],
])('control: %s sends it again if runs do not take turns', async ([agent, midRun]) => {
  const { sent } = await runTogether(agent, { waitMs: 60_000, env: shortened({ refreshQueue: 0 }), midRun });
  expect(sent).toBeGreaterThan(1);
});
