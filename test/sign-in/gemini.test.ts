import { createCipheriv, randomBytes, scryptSync } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { QUIET_GEMINI } from '../../scripts/support/gemini-home.js';
import { copyLogins, saveLoginCopies } from '../../src/process/login-copies.js';
import { withTempDirectory } from '../../src/process/temp-directory.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createRig, EXPIRED_MS, FRESH_MS, type Rig } from './rig/rig.js';

const PATIENT = { timeout: 60_000 };
/** A busy machine must not end the wait for a refresh that the test holds back. */
const LONG_HOLD = shortened({ loginHold: 60_000 });
const ANSWERED = { ok: true, finalMessage: 'Scripted answer.' };

const run = (rig: Rig, hub, more = {}) =>
  hub.call('agent_run', { agent: 'gemini', prompt: 'Hi', cwd: rig.repo, ...more });

/** Google keeps a refresh token, so it is the access token that shows whether a refresh got back. */
const isRefreshed = (rig: Rig) =>
  rig.tokens.accepts(JSON.parse(readFileSync(rig.loginFile('gemini'), 'utf8')).access_token);

function select(rig: Rig, selectedType: string, saved = '') {
  const settings = { ...QUIET_GEMINI, security: { auth: { selectedType } } };
  rig.write(join(rig.home, '.gemini/settings.json'), JSON.stringify(settings));
  rig.write(join(rig.home, '.gemini/.env'), saved);
}

/** Starts a run on an expired login, and resolves once the server holds the reply to its refresh back. */
async function startRefresh(rig: Rig) {
  rig.signIn('gemini', EXPIRED_MS);
  const { requested, release } = rig.tokens.hold();
  const hub = await rig.startHub(LONG_HOLD);
  const result = run(rig, hub).catch(() => undefined);
  await requested;
  return { hub, result, release };
}

/** An API key as Gemini CLI stores it where there is no keyring. */
function encryptedKey(accessToken: string) {
  const entry = JSON.stringify({ serverName: 'default-api-key', token: { accessToken, tokenType: 'ApiKey' } });
  const key = scryptSync('gemini-cli-oauth', `${hostname()}-${userInfo().username}-gemini-cli`, 32);
  const iv = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', key, iv);
  const text = cipher.update(JSON.stringify({ 'gemini-cli-api-key': { 'default-api-key': entry } }), 'utf8', 'hex');
  const rest = cipher.final('hex');
  return `${iv.toString('hex')}:${cipher.getAuthTag().toString('hex')}:${text}${rest}`;
}

describe("the real Gemini CLI's Google login", () => {
  test.skipIf(lacks('symlinks'))(
    'is refreshed once for parallel runs, through a link, and then works by hand',
    async () => {
      const rig = await createRig();
      const real = join(rig.home, 'dotfiles/login.json');
      rig.signIn('gemini', EXPIRED_MS, real);
      symlinkSync(real, rig.loginFile('gemini'));
      const [first, second] = await Promise.all([rig.startHub(), rig.startHub()]);
      expect(await Promise.all([run(rig, first), run(rig, second)])).toMatchObject([ANSWERED, ANSWERED]);
      expect(lstatSync(rig.loginFile('gemini')).isSymbolicLink()).toBe(true);
      expect(isRefreshed(rig)).toBe(true);
      expect((await rig.runPlainTurn('gemini')).stdout).toContain('Scripted answer.');
      expect(rig.tokens.requests).toMatchObject([{ granted: true }]);
      expect(readdirSync(rig.tmp)).toEqual([]);
    },
  );

  test.skipIf(lacks('signals')).for(['cancel', 'killed hub'])('survives a %s in a refresh', async (stop) => {
    const rig = await createRig();
    rig.model.play([{ hang: true }]);
    const { hub, result, release } = await startRefresh(rig);
    expect(isRefreshed(rig), 'control').toBe(false);
    const [{ runId }] = (await hub.call('agent_result')).runs;
    const stopping = stop === 'cancel' ? hub.call('agent_cancel', { run_id: runId }) : process.kill(hub.pid, 'SIGKILL');
    // Nothing shows that a stop is being held back, so this gives one that is not the time to end the CLI.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    release();
    await stopping;
    expect((await result)?.error.code).toBe(stop === 'cancel' ? 'cancelled' : undefined);
    await expect.poll(() => readdirSync(rig.tmp), PATIENT).toEqual([]);
    expect(isRefreshed(rig)).toBe(true);
  });

  test('neither overwrites a newer login nor undoes a logout', async () => {
    const rig = await createRig();
    const file = rig.loginFile('gemini');
    const first = await startRefresh(rig);
    const newer = rig.signIn('gemini', FRESH_MS);
    first.release();
    expect(await first.result).toMatchObject(ANSWERED);
    expect(JSON.parse(readFileSync(file, 'utf8')).refresh_token).toBe(newer.refresh);

    const second = await startRefresh(rig);
    rmSync(file);
    second.release();
    expect(await second.result).toMatchObject(ANSWERED);
    expect(existsSync(file)).toBe(false);
    expect((await run(rig, second.hub)).error).toMatchObject({ code: 'not_logged_in', kind: 'auth' });
  });

  test('names a spent quota with its end, and a dead login', async () => {
    const rig = await createRig();
    rig.signIn('gemini', FRESH_MS);
    rig.tokens.account.isOverLimit = true;
    const hub = await rig.startHub();
    const before = Date.now();
    const { error } = await run(rig, hub);
    expect(error).toMatchObject({ code: 'rate_limited', kind: 'quota' });
    const seenAt = Date.parse(error.retryAt) - 185 * 60_000;
    expect([seenAt >= before, seenAt <= Date.now()]).toEqual([true, true]);

    rig.tokens.revoke(rig.signIn('gemini', EXPIRED_MS));
    expect((await run(rig, hub)).error).toMatchObject({
      code: 'not_logged_in',
      hint: expect.stringContaining('`gemini`'),
    });
  });
});

describe('the real Gemini CLI signs in', () => {
  test('by a stored API key, in a write run too', async () => {
    const rig = await createRig();
    select(rig, 'gemini-api-key');
    const hub = await rig.startHub({ AGENT_ALLOW_WRITE: 'true', GEMINI_FORCE_FILE_STORAGE: 'true' });
    expect((await run(rig, hub)).error, 'control').toMatchObject({ code: 'not_logged_in' });
    rig.write(join(rig.home, '.gemini/gemini-credentials.json'), encryptedKey(rig.tokens.issue().access));
    expect(await run(rig, hub, { mode: 'workspace_write' })).toMatchObject(ANSWERED);
  });

  test("by the user's .env as an editor saves it, from GEMINI_CLI_HOME, and never by the project's", async () => {
    const rig = await createRig();
    const home = join(rig.root, 'other home');
    rig.write(
      join(home, '.gemini/settings.json'),
      `\uFEFF// Mine\r\n${JSON.stringify(QUIET_GEMINI).replace(/}$/, ',}')}`,
    );
    const line = `export GEMINI_API_KEY = "${rig.tokens.issue().access}" # work\r\n`;
    rig.write('.env', line);
    const hub = await rig.startHub({ GEMINI_CLI_HOME: home });
    await run(rig, hub).then(({ error }) =>
      expect(error).toMatchObject({ code: 'not_logged_in', hint: expect.stringContaining('.env is not loaded') }),
    );
    rig.write(join(home, '.gemini/.env'), `\uFEFF${line}`);
    expect(await run(rig, hub)).toMatchObject(ANSWERED);
  });

  test("to Vertex AI by gcloud's default credentials", async () => {
    const rig = await createRig();
    select(rig, 'vertex-ai', 'GOOGLE_CLOUD_PROJECT=made-up\nGOOGLE_CLOUD_LOCATION=us-central1\n');
    const login = {
      type: 'authorized_user',
      client_id: 'id',
      client_secret: 'x',
      refresh_token: rig.tokens.issue().refresh,
    };
    rig.write(join(rig.home, '.config/gcloud/application_default_credentials.json'), JSON.stringify(login));
    expect(await run(rig, await rig.startHub())).toMatchObject(ANSWERED);
    expect(rig.seen.at(-1)).toContain('us-central1-aiplatform.googleapis.com');
  });
});

test.skipIf(lacks('symlinks'))("only the token's fields of a whole, plain copy get back to the user", async () => {
  const marker = randomBytes(8).toString('hex');
  await withTempDirectory(async (folder) => {
    const [file, copy, other] = ['own.json', 'home/copy.json', 'other.json'].map((name) => join(folder, name));
    mkdirSync(join(folder, 'home'));
    writeFileSync(file, '{"token":"old","kept":1}');
    writeFileSync(other, '{"token":"of another"}');
    copyLogins(marker, [{ file, copy, fields: ['token'] }]);
    const savedAfter = (change: () => void) => {
      rmSync(copy, { force: true });
      change();
      saveLoginCopies(marker);
      return JSON.parse(readFileSync(file, 'utf8'));
    };
    for (const change of [() => {}, () => writeFileSync(copy, '{"token":"ne'), () => symlinkSync(other, copy)])
      expect(savedAfter(change)).toEqual({ token: 'old', kept: 1 });
    for (const token of ['new', 'newer'])
      expect(savedAfter(() => writeFileSync(copy, JSON.stringify({ token, type: 'x' })))).toEqual({ token, kept: 1 });
  }, marker);
});
