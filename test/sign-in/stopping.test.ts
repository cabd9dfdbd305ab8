import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { readRecord } from '../../src/records/store.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { eventually } from '../support/fake.js';
import { createRig, EXPIRED_MS, FRESH_MS, type AgentName, type Rig } from './rig/rig.js';

/** From the stop to the token server's reply. A CLI that was not waited for is gone by then. */
const REPLY_DELAY_MS = 1500;
const LIMIT_SECONDS = 6;
const NO_HOLD = shortened({ loginHold: 0, termGrace: 0 });

type Ending = 'cancel' | 'timeout' | 'stall' | 'stdin EOF' | 'SIGTERM' | 'SIGKILL' | 'killed worker';

/** Codex refreshes an expired token in the first probe that is not cached, and a revoked one in its turn. */
type Place = 'turn' | 'features list' | 'app-server' | 'turn after a 401';

async function prepareLogin(rig: Rig, agent: AgentName, place: Place) {
  if (place === 'turn after a 401') return rig.tokens.revoke({ access: rig.signIn(agent, FRESH_MS).access });
  if (place === 'app-server') {
    rig.signIn(agent, FRESH_MS);
    await rig.cli(['run', agent, 'Hello.']);
    expect(rig.model.turns).toHaveLength(1);
  }
  rig.signIn(agent, EXPIRED_MS);
}

/** Stops a run whose refresh token is spent and whose new one has not arrived. Gives whether the login is still good. */
async function survives(agent: AgentName, place: Place, ending: Ending, env = {}) {
  const rig = await createRig();
  await prepareLogin(rig, agent, place);
  rig.model.play([{ hang: true }]);
  const { requested, release } = rig.tokens.hold();
  const hub = await rig.startHub({
    ...shortened({ minTimeout: 1000 }),
    ...(ending === 'stall' && { AGENT_STALL_SECONDS: String(LIMIT_SECONDS) }),
    ...env,
  });
  const cancel = new AbortController();
  const args = {
    ...{ agent, prompt: 'Hello.', cwd: rig.repo, background: ending === 'killed worker' },
    ...(ending === 'timeout' && { timeout_seconds: LIMIT_SECONDS }),
  };
  const call = hub.call('agent_run', args, { signal: cancel.signal }).catch(() => undefined);
  await requested;

  if (ending === 'cancel') cancel.abort();
  if (ending === 'stdin EOF') (hub.client.transport as any)._process.stdin.end();
  if (ending === 'SIGTERM' || ending === 'SIGKILL') process.kill(hub.pid, ending);
  if (ending === 'timeout' || ending === 'stall') await sleep(LIMIT_SECONDS * 1000);
  let recovery: Promise<unknown> | undefined;
  if (ending === 'killed worker') {
    const { runId } = await call;
    process.kill(readRecord(rig.stateDir, runId)!.owner.pid, 'SIGKILL');
    // The hub finds the worker dead, and ends the CLI as the watchdog does.
    recovery = hub.call('agent_result', { run_id: runId, wait_seconds: 30 });
  }
  if (env === NO_HOLD) await eventually(() => processesMentioning(rig.root, [hub.pid])).toEqual([]);
  else await sleep(REPLY_DELAY_MS);
  release();

  const result = await call;
  if (ending === 'timeout') expect(result.error.code).toBe('timeout');
  if (ending === 'stall') expect(result.error.code).toBe('stalled');
  if (recovery) expect(await recovery).toMatchObject({ status: 'interrupted' });
  await eventually(() => processesMentioning(rig.root, [hub.pid]), 30_000).toEqual([]);
  expect(readdirSync(rig.tmp).filter((name) => name.startsWith('local-agent-hub-'))).toEqual([]);
  expect(rig.tokens.requests).toHaveLength(1);
  return rig.isSignedIn(agent);
}

describe('a login that is being refreshed is saved', () => {
  test.for<[AgentName, Place, Ending, string]>([
    ['claude', 'turn', 'cancel', 'auto'],
    ['claude', 'turn', 'SIGKILL', 'auto'],
    ['claude', 'turn', 'stall', 'off'],
    ['claude', 'turn after a 401', 'killed worker', 'auto'],
    ['opencode', 'turn', 'cancel', 'off'],
    ['opencode', 'turn', 'stdin EOF', 'auto'],
    ['opencode', 'turn', 'SIGKILL', 'auto'],
    ['codex', 'features list', 'cancel', 'auto'],
    ['codex', 'features list', 'timeout', 'auto'],
    ['codex', 'app-server', 'SIGKILL', 'auto'],
    ['codex', 'turn after a 401', 'cancel', 'auto'],
    ['codex', 'turn after a 401', 'killed worker', 'off'],
  ])('by %s in its %s, after %s, with the sandbox %s', async ([agent, place, ending, sandbox]) => {
    expect(await survives(agent, place, ending, { AGENT_SANDBOX: sandbox })).toBe(true);
  });

  test.skipIf(lacks('signals'))('by codex in its app-server, after SIGTERM', async () => {
    expect(await survives('codex', 'app-server', 'SIGTERM')).toBe(true);
  });

  test.for<[AgentName, Place]>([
    ['claude', 'turn'],
    ['opencode', 'turn'],
    ['codex', 'features list'],
    ['codex', 'turn after a 401'],
  ])('control: %s loses it in its %s when a cancel does not wait', async ([agent, place]) => {
    expect(await survives(agent, place, 'cancel', NO_HOLD)).toBe(false);
  });

  // Doctor lets Claude Code begin no refresh at all.
  test.skipIf(lacks('signals')).for<NodeJS.Signals>(['SIGKILL', 'SIGINT'])(
    'by codex under doctor, after %s',
    async (signal) => {
      const rig = await createRig();
      rig.signIn('codex', EXPIRED_MS);
      const { requested, release } = rig.tokens.hold();
      const doctor = rig.cli(['doctor']);
      await requested;
      doctor.kill(signal);
      await sleep(REPLY_DELAY_MS);
      release();
      await doctor;
      await eventually(() => processesMentioning(rig.root), 30_000).toEqual([]);
      expect(rig.isSignedIn('codex')).toBe(true);
    },
  );
});
