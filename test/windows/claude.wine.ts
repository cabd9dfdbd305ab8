import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertOk, createProfile, WRITE } from './profile.js';

const echoResults = (turn) => ({ text: `Results: ${turn.toolResults.join('\n')}` });

describe('Claude Code', () => {
  test('a default run reads its roots and nothing else, and can be continued', async (t) => {
    const { model, outside, repo, startHub, write } = await createProfile(t);
    const secret = write(join(outside, 'secret.txt'), 'hidden-words');
    const prompt = 'Say "100%" & %PATH% ^ 漢字';
    const hub = await startHub();
    model.play([{ read: join(repo, 'a.txt') }, { read: secret }, echoResults]);
    const first = await hub.run('claude', { prompt });
    assertOk(first);
    assert.match(first.finalMessage, /alpha/);
    assert.doesNotMatch(first.finalMessage, /hidden-words/);
    assert.ok(model.turns[0].prompt.includes(prompt));

    model.play([{ text: 'Done.' }]);
    assertOk(await hub.run('claude', { session_id: first.sessionId }));
    assert.match(JSON.stringify(model.turns.at(-1).body), /漢字/);

    model.play([{ read: secret }, echoResults]);
    const control = await (await startHub({ AGENT_CONFINE_READS: 'false' })).run('claude');
    assert.match(control.finalMessage, /hidden-words/);
  });

  test('only a write run writes, and only in its directory', async (t) => {
    const { model, outside, repo, startHub } = await createProfile(t);
    const [inside, beside] = [repo, outside].map((folder) => join(folder, 'new.txt'));
    model.play([...[inside, beside].map((path) => ({ write: { path, content: 'written' } })), { text: 'Done.' }]);
    const hub = await startHub();
    assertOk(await hub.run('claude'));
    assert.deepEqual([inside, beside].filter(existsSync), []);

    assertOk(await hub.run('claude', WRITE));
    assert.equal(readFileSync(inside, 'utf8'), 'written');
    assert.equal(existsSync(beside), false);
  });
});
