import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import type { Cli } from '../../src/agents/agent.js';
import { describeLogin as claude } from '../../src/agents/claude/stored-login.js';
import { describeLogin as codex } from '../../src/agents/codex/stored-login.js';
import { withLoginGuard, type LoginGuard } from '../../src/agents/login-guard.js';
import { BUILT_IN_AGENTS } from '../../src/agents/table.js';
import { createRefreshGate } from '../../src/agents/opencode/refresh-lock.js';
import { describeLogin as opencode } from '../../src/agents/opencode/stored-login.js';
import { readText } from '../../src/common/files.js';
import { readLoginNote } from '../../src/process/login-note.js';
import { mayBeRefreshing } from '../../src/process/stored-login.js';
import { withTempDirectory } from '../../src/process/temp-directory.js';
import { eventually } from '../support/fake.js';
import { SUBSCRIPTIONS, type AgentName } from './rig/logins.js';
import { createTokenServer } from './rig/token-server.js';

const MINUTE = 60_000;
const DESCRIBE = { claude, codex, opencode };
const TURN = { claude: ['-p'], codex: ['exec', '-'], opencode: ['run', '-m', 'xai/grok'] };
let home: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'hub-login-'));
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

function write(path: string, content: unknown) {
  mkdirSync(dirname(join(home, path)), { recursive: true });
  writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content));
}

function signIn(agent: AgentName, expiresInMs: number, path = SUBSCRIPTIONS[agent].loginFile) {
  const tokens = createTokenServer().issue(expiresInMs);
  // OpenCode stores every subscription in the same shape. A lock stands for ChatGPT's, which is tested apart.
  write(path, JSON.stringify(SUBSCRIPTIONS[agent].login(tokens)).replace('{"openai":', '{"xai":'));
  return tokens;
}

interface Guarded {
  guard: LoginGuard;
  /** Whether a stop would be held back, as another process reads it. */
  holds(): boolean;
  noteText(): string | undefined;
}

function guarded<Result>(agent: AgentName, use: (guarded: Guarded) => Result, { args = TURN[agent], env = {} } = {}) {
  const marker = `test-${process.pid}`;
  const holds = () => mayBeRefreshing(readLoginNote(marker) ?? { tokens: [] });
  const description = DESCRIBE[agent](args, { env } as Cli);
  return withTempDirectory(
    (folder) =>
      withLoginGuard(
        { agent: BUILT_IN_AGENTS[0]!, stateDir: join(home, 'state') },
        marker,
        description,
        async (guard) => use({ guard, holds, noteText: () => readText(join(folder, 'login.json')) }),
      ),
    marker,
  );
}

const holdsStop = (agent: AgentName, options = {}) => guarded(agent, ({ holds }) => holds(), options);

test.for<[AgentName, number, boolean]>([
  ['claude', -60, true],
  ['claude', 4, true],
  ['claude', 6, false],
  ['codex', -60, true],
  ['codex', 4, true],
  ['codex', 6, false],
  ['opencode', -60, true],
  ['opencode', 3, false],
])('a token of %s with %i minutes left holds a stop back: %s', async ([agent, minutes, expected]) => {
  signIn(agent, minutes * MINUTE);
  expect(await holdsStop(agent)).toBe(expected);
});

test.for<[AgentName, string, string]>([
  ['claude', 'CLAUDE_CONFIG_DIR', '.credentials.json'],
  ['claude', 'CLAUDE_SECURESTORAGE_CONFIG_DIR', '.credentials.json'],
  ['codex', 'CODEX_HOME', 'auth.json'],
  ['opencode', 'XDG_DATA_HOME', 'opencode/auth.json'],
])('the login of %s is found through %s', async ([agent, variable, file]) => {
  signIn(agent, -MINUTE, join('elsewhere', file));
  expect(await holdsStop(agent)).toBe(false);
  expect(await holdsStop(agent, { env: { [variable]: join(home, 'elsewhere') } })).toBe(true);
});

describe.each<AgentName>(['claude', 'codex', 'opencode'])('%s', (agent) => {
  test.for(['', '{', '[]', 'null', '{"tokens":7,"xai":null,"claudeAiOauth":{"expiresAt":"soon"}}'])(
    'holds nothing back for the login file %j',
    async (text) => {
      write(SUBSCRIPTIONS[agent].loginFile, text);
      expect(await holdsStop(agent)).toBe(false);
    },
  );

  test('holds a stop until the new token is saved in full, and notes no token', async () => {
    const { access, refresh } = signIn(agent, -MINUTE);
    await guarded(agent, ({ holds, noteText }) => {
      for (const secret of [access, refresh]) expect(noteText()).not.toContain(secret);
      write(SUBSCRIPTIONS[agent].loginFile, '');
      expect(holds()).toBe(true);
      signIn(agent, 60 * MINUTE);
      expect(holds()).toBe(false);
    });
  });

  test('holds a stop for a token that expires during the work, but not for one that it never used', async () => {
    signIn(agent, -MINUTE);
    expect(await guarded(agent, ({ guard, holds }) => (guard.onWork(), holds()))).toBe(false);
    signIn(agent, 60 * MINUTE);
    expect(await guarded(agent, ({ guard, holds }) => (guard.onWork(), signIn(agent, -1000), holds()))).toBe(true);
  });

  test('holds nothing back once its mode is broken, or for --version', async () => {
    signIn(agent, -MINUTE);
    expect(await guarded(agent, ({ guard, holds }) => (guard.ignoreLogin(), guard.onWork(), holds()))).toBe(false);
    expect(await holdsStop(agent, { args: ['--version'] })).toBe(false);
  });
});

test.for<[string[], boolean]>([
  [['run', '-m', 'xai/grok'], true],
  [['run'], true],
  [['run', '-m', 'openai/gpt-5.5'], false],
  [['run', '-m', 'github-copilot/gpt-5.5'], false],
  [['run', '-m', 'anthropic/claude'], false],
  [['models'], false],
])("of OpenCode's providers only xAI's token has expired, so %j holds a stop back: %s", async ([args, expected]) => {
  write(SUBSCRIPTIONS.opencode.loginFile, {
    openai: { type: 'oauth', expires: Date.now() + 60 * MINUTE },
    xai: { type: 'oauth', expires: Date.now() - MINUTE },
    'github-copilot': { type: 'oauth', expires: 0 },
    anthropic: { type: 'api', key: 'made-up' },
  });
  expect(await holdsStop('opencode', { args })).toBe(expected);
});

describe("OpenCode's ChatGPT login", () => {
  const chatGpt = { args: ['run', '-m', 'openai/gpt-5.5'] };
  const expireIn = (ms: number) => write(SUBSCRIPTIONS.opencode.loginFile, { openai: { expires: Date.now() + ms } });
  const createGate = () => createRefreshGate(join(home, SUBSCRIPTIONS.opencode.loginFile));

  test.for([-MINUTE, 200])('that expires in %i ms is refreshed by one process, whose stop is held', async (ms) => {
    expireIn(ms);
    expect(await holdsStop('opencode', chatGpt)).toBe(false);
    const [first, second] = [createGate(), createGate()];
    await Promise.all([first(), first()]);
    expect(await holdsStop('opencode', chatGpt)).toBe(true);
    const waiting = second();
    expect(await Promise.race([waiting, sleep(300, 'waits')])).toBe('waits');

    expireIn(60 * MINUTE);
    await waiting;
    await eventually(() => holdsStop('opencode', chatGpt), 10_000).toBe(false);
  });

  test('that is fresh takes no lock', async () => {
    expireIn(MINUTE);
    await createGate()();
    expect(await holdsStop('opencode', chatGpt)).toBe(false);
  });
});

test("Claude Code's lock holds a stop back until it is stale", async () => {
  signIn('claude', 60 * MINUTE);
  const lock = join(home, '.claude/.oauth_refresh.lock');
  mkdirSync(lock);
  expect(await holdsStop('claude')).toBe(true);
  utimesSync(lock, new Date(0), new Date(Date.now() - 2 * MINUTE));
  expect(await holdsStop('claude')).toBe(false);
});

test("an expired Console profile of Claude Code's holds a stop back", async () => {
  write('.config/anthropic/credentials/default.json', { expires_at: Math.floor(Date.now() / 1000) - 60 });
  expect(await holdsStop('claude')).toBe(true);
});

test('with a login in the keyring, a probe of Codex is left to finish, and a turn is held by its log', async () => {
  const probe = { args: ['app-server'] };
  expect(await holdsStop('codex', probe)).toBe(false);
  write('.codex/config.toml', 'cli_auth_credentials_store = "keyring"\r\n');
  expect(await holdsStop('codex', probe)).toBe(true);

  const logged = (text: string) => `2026-12-01T10:00:00.000000Z  INFO codex_login::auth::manager: ${text}`;
  await guarded('codex', ({ guard, holds }) => {
    expect([guard.readsLogLine('ERROR: something else'), holds()]).toEqual([false, false]);
    expect([guard.readsLogLine(logged('Refreshing token')), holds()]).toEqual([true, true]);
    expect([guard.readsLogLine(logged('Reloading auth')), holds()]).toEqual([true, false]);
  });
});
