import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HTTP_SETTINGS } from '../../src/config/http-settings.js';
import { CONFIG_FILE, readSettings } from '../../src/config/setting.js';
import { createHub } from '../../src/hub/hub.js';

function hubWith(text: string, env: (folder: string) => object = () => ({})) {
  const folder = mkdtempSync(join(tmpdir(), 'user-config-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'project'));
  writeFileSync(join(folder, 'c.toml'), text);
  return createHub({ AGENT_CONFIG: join(folder, 'c.toml'), ...env(folder) });
}

test.each([
  'allowed_roots = ["/a,b", "/c"]\nallow_write = true\nmax_jobs = 2\ncodex_bin = "/x"\nhttp_agents = true',
  '\ufeffAllowed-Roots = [\r\n"/a,b",\r\n"/c",]\r\nAGENT_ALLOW_WRITE = "Yes"\r\nmax-jobs = "2"\r\nagent_codex_bin = " /x "\r\nHTTP_AGENTS = 1\r\n',
])('file %# sets settings of every group, and no variable', (text) => {
  const hub = hubWith(text);
  expect(hub).toMatchObject({ settings: { allowedRoots: ['/a,b', '/c'], allowWrite: true, maxJobs: 2 }, problems: [] });
  expect([hub.agents.require('codex').program, readSettings(HTTP_SETTINGS, hub.env).values.agents]).toEqual([
    '/x',
    true,
  ]);
  expect(Object.keys(hub.env)).toEqual(['AGENT_CONFIG']);
});

test('a variable wins unless it is empty, and an environment with no home has no file', () => {
  const hub = hubWith('allow_write = true\nmax_jobs = 2', () => ({ AGENT_ALLOW_WRITE: 'false', AGENT_MAX_JOBS: ' ' }));
  expect(hub.settings).toMatchObject({ allowWrite: false, maxJobs: 2 });
  expect(createHub({}).env[CONFIG_FILE]?.path).toBeUndefined();
});

test.each([
  ['\nmax_jobs = 1.5', 'c.toml, line 2: max_jobs is not valid', { maxJobs: 4 }],
  ['sandbox = ["off"]', 'line 1: sandbox is not valid', { sandbox: 'required' }],
  [
    'alow_write = true',
    'alow_write is ignored: there is no such setting. The nearest is allow_write',
    { allowWrite: false },
  ],
  ['advisor_model = "m"', 'ADVISOR_MODEL can be set only as a variable', {}],
  ['[agents.Codex]\ncommand = ["x"]', "line 1: agents.Codex is not valid: a built-in agent's name", {}],
  ['[agents.q]\ncommand = "q --acp"', 'line 2: agents.q.command is not valid', {}],
  ['[agents.q]\ncommand = ["q"]\nmax_jobs = 1', 'line 3: agents.q.max_jobs is ignored', { maxJobs: 4 }],
])('%j is named, and refuses nothing', (text, message, settings) => {
  const hub = hubWith(text);
  expect(hub).toMatchObject({ settings, refusal: undefined });
  expect(hub.problems[0]?.message).toContain(message);
});

test.each([
  ['allow_write = true\nmax_jobs = two', {}, 'c.toml, line 2: max_jobs is not valid TOML'],
  ['allow_write = true\nallow-write = false', {}, 'line 2: allow-write is already set on line 1'],
  ['state_dir = "C:\\Users\\me"', {}, 'single quotes'],
  ['allow_write = true\rmax_jobs = 2\r', {}, 'end in CR alone'],
  ['```toml\nmax_jobs = 2\n```', {}, 'Markdown fence'],
  ['', { AGENT_CONFIG: join(tmpdir(), 'no-such-folder/c.toml') }, 'does not exist'],
  ['', { AGENT_CONFIG: 'c.toml' }, 'absolute path'],
])('%j with %j is a refusal', (text, env, message) => {
  expect(hubWith(text, () => env)).toMatchObject({
    refusal: { code: 'invalid_setting', message: expect.stringContaining(message) },
    settings: { allowWrite: false },
  });
});

test("a file inside Claude Code's open project is not the user's", () => {
  const inside = hubWith('allow_write = true', (folder) => ({ CLAUDE_PROJECT_DIR: folder }));
  const beside = hubWith('allow_write = true', (folder) => ({ CLAUDE_PROJECT_DIR: join(folder, 'project') }));
  expect([inside.settings.allowWrite, inside.refusal?.code, beside.settings.allowWrite]).toEqual([
    false,
    'invalid_setting',
    true,
  ]);
});
