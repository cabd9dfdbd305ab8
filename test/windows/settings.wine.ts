import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { execa } from 'execa';
import { entryPath } from '../../src/package.js';
import { askGuard } from '../support/guard.js';
import { assertOk, createProfile, FAKE_CODEX } from './profile.js';

const CLIS_FOLDER = 'C:\\Program Files\\npm';
const FAKE = { AGENT_CODEX_BIN: FAKE_CODEX };
const prompt = '{}';

function shortName(folder: string) {
  const listing = execSync('dir /x', { cwd: dirname(folder), encoding: 'utf8' });
  return join(dirname(folder), new RegExp(`(\\S+) +${basename(folder)}`).exec(listing)[1]);
}

describe('Settings', () => {
  test('a root may be spelt in any case, with either slash, a trailing one or short names', async (t) => {
    const { outside, repo, startHub } = await createProfile(t);
    const spellings = [
      repo.toLowerCase(),
      `${repo.replaceAll('\\', '/')}/`,
      `${repo.toUpperCase()}\\`,
      shortName(repo),
    ];
    assert.match(spellings.at(-1), /~/);
    for (const [index, AGENT_ALLOWED_ROOTS] of spellings.entries()) {
      const hub = await startHub({ ...FAKE, AGENT_ALLOWED_ROOTS });
      assertOk(await hub.run('codex', { prompt, cwd: spellings.at(index - 1) }));
      assert.equal((await hub.run('codex', { prompt, cwd: outside })).error?.code, 'cwd_outside_allowed');
      await hub.close();
    }
  });

  test('a quoted path in .env keeps its backslashes, and so allows no neighbour', async (t) => {
    const { outside, root, startHub, write } = await createProfile(t);
    const cwd = dirname(write(join(root, 'nick', 'repos', 'a.txt'), ''));
    const envFile = write(join(outside, '.env'), `AGENT_ALLOWED_ROOTS="${cwd}"\r\n`);
    const hub = await startHub({ ...FAKE, AGENT_ALLOWED_ROOTS: undefined }, { envFile });
    assertOk(await hub.run('codex', { prompt, cwd }));
    assert.equal((await hub.run('codex', { prompt, cwd: outside })).error?.code, 'cwd_outside_allowed');
  });

  test('a name in lower case counts', async (t) => {
    const { env, repo, startHub } = await createProfile(t);
    delete env.AGENT_ALLOWED_ROOTS;
    assertOk(await (await startHub({ ...FAKE, agent_allowed_roots: repo })).run('codex', { prompt }));
  });

  test('roots with a semicolon or a %VARIABLE% are refused with the reason', async (t) => {
    const { outside, repo, startHub } = await createProfile(t);
    const hub = await startHub({ AGENT_ALLOWED_ROOTS: `${repo};${outside},%TEMP%` });
    assert.match((await hub.run('codex')).error.message, /separated by commas.*%TEMP% is not expanded/);
  });

  test("AGENT_CODEX_BIN may name each of npm's three shims", async (t) => {
    const { cli } = await createProfile(t);
    for (const shim of ['codex', 'codex.cmd', 'codex.ps1']) {
      const { stdout, stderr } = await cli(['run', 'codex', 'Go.', '--json'], {
        AGENT_CODEX_BIN: join(CLIS_FOLDER, shim),
      });
      assertOk(JSON.parse(stdout || JSON.stringify({ stderr })));
    }
  });
});

describe("OpenCode's guard", () => {
  test('refuses its config by the name of its main stream', async (t) => {
    const { repo } = await createProfile(t);
    const ask = (name: string) => askGuard(repo, 'write', join(repo, name));
    assert.equal(ask('notes.json'), join(repo, 'notes.json'));
    for (const name of ['opencode.json', 'opencode.json::$DATA', 'OpenCode.json.']) assert.equal(ask(name), 'refused');
  });
});

describe('Commands', () => {
  test('--help prints the commands, and agent_health finds both CLIs behind their shims', async (t) => {
    const { cli, startHub } = await createProfile(t);
    assert.match((await cli(['--help'])).stdout, /doctor/);
    const health = await (await startHub()).call('agent_health');
    assert.match(health.executables.codex, /\\codex\.exe$/);
    assert.match(health.executables.claude, /\\claude\.exe$/);
    assert.match(`${health.codexVersion} ${health.claudeVersion}`, /^codex-cli [\d.]+ [\d.]+ \(Claude Code\)$/);
  });

  test('doctor tries each CLI as a run would, and says what Codex cannot do', async (t) => {
    const { cli, configure } = await createProfile(t);
    const doctor = async (more = {}) => {
      const { checks } = JSON.parse((await cli(['doctor', '--json'], more)).stdout);
      return checks.map(({ status, name, detail, fix }) => `${status} ${name}: ${detail} ${fix}`).join('\n');
    };
    const usual = await doctor();
    for (const line of [/^ok codex run: .*read a file/m, /^warn codex run: .*cannot confine/m, /^ok claude run/m])
      assert.match(usual, line);
    // The prefix has no git.
    assert.doesNotMatch(usual, /^fail (?!git)/m);

    assert.match(await doctor({ AGENT_CONFINE_READS: 'true' }), /^fail codex run: Every run is refused/m);
    configure({ codex: 'windows.sandbox = "elevated"\n' });
    assert.match(await doctor(), /^fail codex run: .*CodexSandboxUsers.*Check windows\.sandbox/m);
  });

  test('setup registers the hub with Codex and Claude Code, and removes it', async (t) => {
    const { cli, home, repo } = await createProfile(t);
    for (const [host, config] of Object.entries({ codex: '.codex/config.toml', claude: '.claude.json' })) {
      const isRegistered = () => /local-agent-hub[^]*My Project/.test(readFileSync(join(home, config), 'utf8'));
      const added = await cli(['setup', host, '--root', repo]);
      assert.ok(isRegistered(), added.stdout + added.stderr);
      await cli(['setup', host, '--remove']);
      assert.ok(!isRegistered());
    }
  });

  test('the command that setup --print shows works in cmd', async (t) => {
    const { cli, env, repo, startHub } = await createProfile(t);
    const { stdout } = await cli(['setup', 'codex', '--root', repo, '--print']);
    const [command] = /codex mcp add .*/.exec(stdout);
    // Wine's cmd cannot run npm's shim.
    const { codex } = (await (await startHub()).call('agent_health')).executables;
    execSync(command.replace('codex', `"${codex}"`), { env, stdio: 'pipe' });
    const { transport } = JSON.parse((await execa(codex, ['mcp', 'get', 'local-agent-hub', '--json'], { env })).stdout);
    assert.equal(transport.command, process.execPath);
    assert.equal(transport.args[0], entryPath('index'));
  });
});
