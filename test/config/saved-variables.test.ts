import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { openCli } from '../../src/agents/open-cli.js';
import { readConfig } from '../../src/agents/project.js';
import { readUserConfig } from '../../src/agents/opencode/user-config.js';
import { BUILT_IN_AGENTS } from '../../src/agents/table.js';
import { loadEnvironment } from '../../src/config/env-file.js';
import { parseEnvText } from '../../src/config/env-text.js';
import { hubFolders } from '../../src/config/hub-folders.js';
import { createHub } from '../../src/hub/hub.js';
import { writeRules } from '../../src/process/sandbox/write-rules.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';

describe('a line of a .env file', () => {
  test.for([
    ['A=/code/#work', '/code/#work'],
    ['A=~/C#/proj # mine', '~/C#/proj'],
    ['A=#1', '#1'],
    ['A= # none', ''],
    ['A="x"#note', 'x'],
    ['A="/a#", /C#/b # note', '"/a#", /C#/b'],
    ['##A=1\nA=C:\\h#\\b', 'C:\\h#\\b'],
    ['set A=true', 'true'],
    ['  @SET "A=C:\\new one"\r\n', 'C:\\new one'],
    ['$env:A = "true"', 'true'],
    ['declare -x A="b"', 'b'],
    ['A="first\nset B=1\nAGENT_SANDBOX is text"', 'first\nset B=1\nAGENT_SANDBOX is text'],
  ])('%j gives %j', ([text, value]) => {
    expect(parseEnvText(text)).toEqual({ A: value });
  });

  test.for(['setx ', 'set -gx ', 'setenv ', ''])('without "=" is refused: %s', async (command) => {
    const file = (await createWorkbench()).write('.env', `${command}AGENT_ALLOW_WRITE true\n`);
    expect(() => loadEnvironment(file, {})).toThrow(`${file}: the line that sets AGENT_ALLOW_WRITE has no "="`);
  });
});

describe("a path in a CLI's variable", () => {
  test.for(['~', '$HOME', '${HOME}'])('may start with %s', async (home) => {
    const file = (await createWorkbench()).write('.env', `CODEX_HOME="${home}/cx"\nDELEGATE_SYSTEM_PLAN=${home}/x\n`);
    expect(loadEnvironment(file, { NODE_EXTRA_CA_CERTS: `${home}/ca.pem`, KEY: `${home}x` })).toMatchObject({
      CODEX_HOME: join(homedir(), 'cx'),
      NODE_EXTRA_CA_CERTS: join(homedir(), 'ca.pem'),
      KEY: `${home}x`,
      DELEGATE_SYSTEM_PLAN: `${home}/x`,
    });
  });

  test.for(BUILT_IN_AGENTS)('is refused if it is relative and names a folder of $name', (agent) => {
    for (const name of agent.folderVariables!) {
      const open = (value: string) => openCli(agent, createHub({ PATH: REAL_CLIS_BIN, [name]: value }));
      expect(() => open('$WORK/x')).toThrow(expect.objectContaining({ code: 'invalid_setting' }));
      expect(open('~/x').env[name]).toBe(join(homedir(), 'x'));
    }
  });

  test.runIf(process.platform === 'linux').for([
    ['~/mine', 'mine'],
    ['mine', '.local/state'],
  ])("never puts the hub's own state into the project: %s", ([value, folder], { onTestFinished }) => {
    vi.stubEnv('XDG_STATE_HOME', value);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(hubFolders().state).toBe(join(homedir(), folder, 'local-agent-hub'));
  });

  test('is never made writable if it is relative', () => {
    const rules = (path: string) =>
      writeRules({ nested: false, confineReads: false, readable: [], writable: [path], protected: [], hidden: [] });
    expect([rules('.').length, rules(process.cwd()).length]).toEqual([0, 1]);
  });

  test('leaves no folder named ~ in the repository of the real Claude Code', async () => {
    const bench = await createWorkbench();
    const before = readdirSync(bench.repo);
    bench.model.play([{ text: 'Done.' }]);
    const { stdout, stderr } = await bench.cli(['run', 'claude', 'Hi'], { env: { CLAUDE_CONFIG_DIR: '~/.claude' } });
    expect(stdout, stderr).toContain('Done.');
    expect([readdirSync(bench.repo), existsSync(join(bench.home, '.claude/projects'))]).toEqual([before, true]);
  });
});

test.for(['\ufeff{}', '{}'])("a CLI's config in UTF-16 is refused with that reason: %j", async (text) => {
  const file = join((await createWorkbench()).outside, 'config.json');
  writeFileSync(file, text, 'utf16le');
  expect(() => readConfig(file)).toThrow(`${file} is not saved as UTF-8`);
  expect(() => readUserConfig({ OPENCODE_CONFIG: file })).toThrow(`${file} is not saved as UTF-8`);
});
