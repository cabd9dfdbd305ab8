// The tests in *.wine.ts run under Windows Node, by `npm run test:windows`. Each gets a Windows profile of its own.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { devNull } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { connectHub } from '../../scripts/support/hub-client.js';
import { configureHome, OFFLINE_ENV } from '../../scripts/support/scripted-home.js';
import { entryPath, PACKAGE_ROOT } from '../../src/package.js';
import { startScriptedModel } from '../../src/selftest/scripted-model.js';

export const FAKE_CODEX = join(PACKAGE_ROOT, 'test/windows/lingering-cli.mjs');
export const WRITE = { mode: 'workspace_write' };

/** A throwaway user with a project, whose CLIs know only the scripted model. */
export async function createProfile(t: TestContext) {
  const root = mkdtempSync('C:\\t-');
  const [home, repo, outside, tmp] = ['home', 'My Project', 'outside', 'tmp'].map((name) => join(root, name));
  const [appData, localAppData] = ['Roaming', 'Local'].map((name) => join(home, 'AppData', name));
  for (const folder of [appData, localAppData, repo, outside, tmp]) mkdirSync(folder, { recursive: true });
  const stateDir = join(root, 'state');
  const { PATH, PATHEXT, SystemRoot, ComSpec, WINEDLLOVERRIDES, WINEDEBUG } = process.env;
  const env: Record<string, string | undefined> = {
    ...OFFLINE_ENV,
    ...{ PATH, PATHEXT, SystemRoot, ComSpec, WINEDLLOVERRIDES, WINEDEBUG },
    ...{ USERPROFILE: home, HOME: home, APPDATA: appData, LOCALAPPDATA: localAppData, TEMP: tmp, TMP: tmp },
    // Codex asks the system for the profile's folder, and not USERPROFILE.
    CODEX_HOME: join(home, '.codex'),
    AGENT_ALLOWED_ROOTS: repo,
    AGENT_STATE_DIR: stateDir,
    AGENT_ALLOW_WRITE: 'true',
  };
  const model = await startScriptedModel();
  const configure = (user = {}) => configureHome(home, model.url, user);
  configure();

  const stops: (() => unknown)[] = [];
  t.after(async () => {
    await Promise.allSettled(stops.map((stop) => stop()));
    await model.close();
    await rm(root, { recursive: true, force: true, maxRetries: 5 }).catch(() => undefined);
  });

  function write(path: string, content: string) {
    const file = resolve(repo, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    return file;
  }
  write('a.txt', 'alpha\r\n');

  return {
    ...{ root, home, repo, outside, tmp, stateDir, env, model, configure, write },
    async startHub(more = {}, options = {}) {
      const hub = await connectHub({ ...env, ...more }, { cwd: repo, ...options });
      stops.push(() => hub.close());
      const call = (tool: string, args = {}): Promise<any> => hub.call(tool, args);
      const run = (agent: string, args = {}) => call('agent_run', { agent, cwd: repo, prompt: 'Go.', ...args });
      return { ...hub, call, run };
    },
    /** A terminal command of the built hub. */
    cli(args: string[], more = {}) {
      const options = { cwd: repo, env: { ...env, ...more }, extendEnv: false, reject: false, input: '' };
      return execa(process.execPath, [entryPath('index'), `--env-file=${devNull}`, ...args], options);
    },
  };
}

export async function until(isTrue: () => unknown, timeoutMs = 60_000) {
  for (const giveUpAt = Date.now() + timeoutMs; !(await isTrue()); await sleep(50))
    assert.ok(Date.now() < giveUpAt, `It never came true: ${isTrue}`);
}

export function assertOk(result) {
  assert.equal(result.ok, true, JSON.stringify(result));
}
