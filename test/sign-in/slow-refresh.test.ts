import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createRig, EXPIRED_MS, FRESH_MS, type AgentName } from './rig/rig.js';

describe('with a token server that never answers', () => {
  test('setup, and the doctor after it, leave the login of Claude Code alone', async () => {
    const rig = await createRig();
    rig.signIn('claude', EXPIRED_MS);
    rig.tokens.hold();
    const absent = join(rig.root, 'absent');
    const env = { AGENT_CODEX_BIN: absent, AGENT_OPENCODE_BIN: absent };
    const { stdout } = await rig.cli(['setup', 'claude', '--root', rig.repo, '--verbose'], { env });
    expect(stdout).toContain('the hub is registered');
    // A login that was found gets no line of its own.
    expect(stdout).toMatch(/^ok +claude +\d/m);
    expect(stdout).not.toMatch(/(?:warn|fail) +claude login/);
    expect(rig.tokens.requests).toEqual([]);
    expect(existsSync(join(dirname(rig.loginFile('claude')), '.oauth_refresh.lock'))).toBe(false);
  });

  test.for([[['mcp', 'add-json', '--scope', 'user', 'other', '{"command":"other"}']], [['auth', 'status']]])(
    'control: claude %j by hand loses it',
    async ([args = []]) => {
      const rig = await createRig();
      rig.signIn('claude', EXPIRED_MS);
      rig.tokens.hold();
      await rig.runCli('claude', args);
      expect(rig.isSignedIn('claude')).toBe(false);
    },
  );
});

describe.skipIf(lacks('signals'))('Ctrl-C during a refresh', () => {
  test('in setup saves the login of Codex, and says cancelled', async () => {
    const rig = await createRig();
    rig.signIn('codex', EXPIRED_MS);
    const { requested, release } = rig.tokens.hold();
    const setup = rig.cli(['setup', 'codex', '--root', rig.repo]);
    await requested;
    setup.kill('SIGINT');
    await sleep(1500);
    release();
    expect((await setup).stderr).toBe('cancelled: The command was cancelled.\nRun it again if it is still wanted.');
    expect(rig.isSignedIn('codex')).toBe(true);
  });

  test.for<[AgentName, string]>([
    ['codex', 'codex login'],
    ['claude', 'claude auth login'],
  ])('that outlasts the wait tells how %s signs in again', async ([agent, login]) => {
    const rig = await createRig();
    rig.signIn(agent, EXPIRED_MS);
    const { requested } = rig.tokens.hold();
    const env = shortened({ loginHold: 200, termGrace: 200 });
    const run = rig.cli(['run', agent, 'Hello.', '--json'], { env });
    await requested;
    run.kill('SIGINT');
    const { status, warnings, sessionId, error } = JSON.parse((await run).stdout);
    expect([status, rig.isSignedIn(agent)]).toEqual(['cancelled', false]);
    expect(warnings).toContainEqual(expect.stringContaining(`If it is now logged out, run \`${login}\``));
    expect(error.hint.includes('session')).toBe(sessionId !== null);
  });
});

test('Codex on a subscription, behind a proxy whose certificate it does not trust, is model_unreachable', async () => {
  const rig = await createRig();
  rig.signIn('codex', FRESH_MS);
  const env = { ...shortened({ networkOutage: 0 }), SSL_CERT_FILE: undefined, NODE_EXTRA_CA_CERTS: undefined };
  const { error } = JSON.parse((await rig.cli(['run', 'codex', 'Hello.', '--json'], { env })).stdout);
  expect(error).toMatchObject({ code: 'model_unreachable', hint: expect.stringContaining('certificate') });
});
