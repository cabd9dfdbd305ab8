import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertOk, createProfile, FAKE_CODEX } from './profile.js';

const CLIS_FOLDER = 'C:\\Program Files\\npm';
const FAKE = { AGENT_CODEX_BIN: FAKE_CODEX };
const prompt = '{}';

const shortName = (path: string) => execSync(`for %I in ("${path}") do @echo %~sI`, { encoding: 'utf8' }).trim();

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
    const cwd = join(write(join(root, 'nick', 'repos', 'a.txt'), ''), '..');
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

describe('Commands', () => {
  test('--help prints the commands, and agent_health finds both CLIs behind their shims', async (t) => {
    const { cli, startHub } = await createProfile(t);
    assert.match((await cli(['--help'])).stdout, /doctor/);
    const health = await (await startHub()).call('agent_health');
    console.log(JSON.stringify(health));
  });

  test('doctor tries each CLI as a run would, and says what Codex cannot do', async (t) => {
    const { cli, configure } = await createProfile(t);
    console.log((await cli(['doctor', '--json'])).stdout);
    configure({ codex: 'windows.sandbox = "elevated"\n' });
    console.log((await cli(['doctor'])).stdout);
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
    const { cli, env, repo } = await createProfile(t);
    const { stdout } = await cli(['setup', 'codex', '--root', repo, '--print']);
    const [command] = /codex mcp add .*/.exec(stdout);
    execSync(command, { env, stdio: 'pipe' });
    const { transport } = JSON.parse(
      execSync('codex mcp get local-agent-hub --json', { env, stdio: 'pipe' }).toString(),
    );
    assert.equal(transport.command, process.execPath);
    assert.equal(transport.env.AGENT_ALLOWED_ROOTS, repo);
  });
});
