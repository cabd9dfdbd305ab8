// Wine runs Codex's sandbox without enforcing it, so these tests show what starts and what is said, not what holds.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertOk, createProfile, WRITE } from './profile.js';

const command = (shell: string) => ({ shell, args: { shell: 'cmd.exe' } });
const done = { text: 'Done.' };
const ELEVATED = 'windows.sandbox = "elevated"\n';
const userProfile = (entries: string) => `default_permissions = "mine"\npermissions.mine.filesystem = { ${entries} }\n`;

function assertRefused(result, message: RegExp) {
  assert.equal(result.error?.code, 'sandbox_unavailable', JSON.stringify(result));
  assert.match(result.error.message, message);
}

describe('Codex', () => {
  test('a default run reads, says that its reads are not confined, and can be continued', async (t) => {
    const { model, startHub } = await createProfile(t);
    const hub = await startHub();
    const prompt = 'Say "100%" & %PATH% ^ 漢字';
    model.play([command('type a.txt'), (turn) => ({ text: turn.toolResults[0] })]);
    const first = await hub.run('codex', { prompt });
    assertOk(first);
    assert.match(first.finalMessage, /alpha/);
    assert.match(first.warnings.join(), /cannot confine its reads/);
    assert.equal(model.turns[0].prompt, prompt);

    model.play([done]);
    assertOk(await hub.run('codex', { session_id: first.sessionId }));
    assert.match(JSON.stringify(model.turns.at(-1).body), /漢字/);
  });

  test('AGENT_CONFINE_READS refuses it when true, and silences the warning when false', async (t) => {
    const { model, startHub } = await createProfile(t);
    assertRefused(await (await startHub({ AGENT_CONFINE_READS: 'true' })).run('codex'), /AGENT_CONFINE_READS/);
    assert.equal(model.turns.length, 0);
    const result = await (await startHub({ AGENT_CONFINE_READS: 'false' })).run('codex');
    assertOk(result);
    assert.doesNotMatch(String(result.warnings), /confine/);
  });

  test('a sandbox that does not stop writes, as under Wine, is reported or refused', async (t) => {
    const { model, repo, startHub } = await createProfile(t);
    model.play([command('echo x> leaked.txt'), done]);
    assertRefused(await (await startHub({ AGENT_SANDBOX: 'required' })).run('codex'), /does not stop its commands/);
    assert.deepEqual(readdirSync(repo), ['a.txt']);

    const result = await (await startHub()).run('codex');
    assert.match(JSON.stringify(model.turns[0].body), /`sandbox_mode` is `read-only`/);
    assert.ok(existsSync(join(repo, 'leaked.txt')), 'control: Wine lets the write through');
    assert.match(result.warnings[0], /does not stop its commands from writing in .*My Project/);
  });

  test('a patch and a removal are refused in a read-only run, and a write run writes by patch and by command', async (t) => {
    const { model, repo, startHub } = await createProfile(t);
    const patch = { write: { path: join(repo, 'patched.txt'), content: 'patched\n' } };
    const hub = await startHub();
    model.play([patch, command('del /f a.txt'), done]);
    const readOnly = await hub.run('codex');
    assertOk(readOnly);
    assert.match(readOnly.warnings.join(), /patch rejected.*del \/f/);
    assert.ok(existsSync(join(repo, 'a.txt')));
    assert.equal(existsSync(patch.write.path), false);

    model.play([patch, command('echo %MY_VALUE%> echoed.txt'), done]);
    // With the state folder inside the project, the run needs a profile of its own.
    for (const more of [{}, { AGENT_STATE_DIR: join(repo, 'state') }]) {
      const writer = await startHub({ ...more, AGENT_PASS_ENV: 'MY_VALUE', MY_VALUE: 'passed' });
      assertOk(await writer.run('codex', WRITE));
      assert.equal(readFileSync(patch.write.path, 'utf8'), 'patched\n');
      assert.equal(readFileSync(join(repo, 'echoed.txt'), 'utf8').trim(), 'passed');
      for (const name of ['patched.txt', 'echoed.txt']) rmSync(join(repo, name));
    }
  });

  // Wine cannot set the elevated sandbox up, as for a user who declines the administrator's prompt.
  test("the user's own choice of sandbox stays, and a run in which it ran nothing fails", async (t) => {
    const { configure, model, repo, startHub } = await createProfile(t);
    const hub = await startHub();
    model.play([command('type a.txt'), done]);
    for (const codex of [ELEVATED, 'features.elevated_windows_sandbox = true\n', 'windows.sandbox = "mxc"\n']) {
      configure({ codex });
      const result = await hub.run('codex');
      assertRefused(result, codex.includes('mxc') ? /MXC/ : /CodexSandboxUsers/);
      assert.equal(result.finalMessage, 'Done.');
    }

    model.play([{ write: { path: join(repo, 'patched.txt'), content: 'x' } }, done]);
    for (const codex of [ELEVATED, 'windows.sandbox = "mxc"\n']) {
      configure({ codex });
      assertRefused(await hub.run('codex', WRITE), /none of its patches/);
    }
  });

  test("an organisation's list of sandboxes decides", async (t) => {
    const { model, startHub, write } = await createProfile(t);
    const file = write(
      'C:\\ProgramData\\OpenAI\\Codex\\requirements.toml',
      'windows.allowed_sandbox_implementations = ["elevated"]\n',
    );
    t.after(() => rmSync(file));
    model.play([command('type a.txt'), done]);
    const result = await (await startHub()).run('codex');
    assertRefused(result, /CodexSandboxUsers/);
    assert.doesNotMatch(result.warnings.join(), /disallowed/);
  });

  test("the user's denied paths and forbidding rules are kept, or the run is refused", async (t) => {
    const { configure, home, model, outside, startHub, write } = await createProfile(t);
    const hub = await startHub();
    configure({ codex: userProfile('":root" = "read"') });
    assertOk(await hub.run('codex'));
    model.turns.length = 0;

    const denying = userProfile(`":root" = "read", '${outside}' = "deny"`);
    configure({ codex: denying });
    assertRefused(await hub.run('codex'), /denies reading .*outside/);
    assertRefused(await hub.run('codex', WRITE), /denies reading .*outside/);
    configure({ codex: ELEVATED + denying });
    assertRefused(await hub.run('codex'), /CodexSandboxUsers/);
    configure({ codex: userProfile('":minimal" = "read", ":workspace_roots" = "read"') });
    assertRefused(await hub.run('codex'), /only some folders/);
    configure();
    write(join(home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["type"], decision="forbidden")\n');
    assertRefused(await hub.run('codex'), /default\.rules/);
    assert.equal(model.turns.length, 0);
  });
});
