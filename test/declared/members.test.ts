import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { QWEN_ENTRY } from '../../scripts/support/declared-qwen.js';
import { lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { REAL_CLIS_BIN } from '../support/workbench.js';
import { createDeclaredBench } from './bench.js';

describe.skipIf(lacks('bubblewrap'))('a declared agent', () => {
  test('gets a stand-in when it gives up on a rate limit', async () => {
    const bench = await createDeclaredBench({ settings: { model: { generationConfig: { maxRetries: 0 } } } });
    const limited = { status: 429, headers: { 'retry-after': '1' } };
    bench.model.play(({ agent }) => (agent === 'qwen' ? limited : { text: 'Here.' }));
    const { run } = await bench.start({ AGENT_FALLBACK: 'claude' });
    expect(await run()).toMatchObject({ finalMessage: 'Here.', fallbackFrom: { member: 'qwen' } });
  });

  test('is a default member only where there is a sandbox', async () => {
    const entry = QWEN_ENTRY.replace('"qwen"', JSON.stringify(join(REAL_CLIS_BIN, 'qwen')));
    const bench = await createDeclaredBench({ entry });
    const defaults = async (AGENT_SANDBOX: string) => {
      const env = { PATH: bench.systemPath, AGENT_CLAUDE_BIN: join(REAL_CLIS_BIN, 'claude'), AGENT_SANDBOX };
      return (await (await bench.startHub(env)).call('agent_health')).defaultAgents;
    };
    expect([await defaults('auto'), await defaults('off')]).toEqual([['claude', 'qwen'], ['claude']]);
  });

  test('that was declared without --acp is given up after the handshake', async () => {
    const bench = await createDeclaredBench({ entry: QWEN_ENTRY.replace(', "--acp"', '') });
    const { error } = await (await bench.start(shortened({ handshake: 2000 }))).run();
    expect(error).toMatchObject({ code: 'spawn_failed', hint: expect.stringContaining('--acp') });
    expect(bench.leftovers()).toEqual([]);
  });

  test('is not called unknown while the config file cannot be read', async () => {
    const bench = await createDeclaredBench({ entry: `${QWEN_ENTRY}oops` });
    for (const command of ['run qwen Hi', 'compare Hi --agents qwen'])
      expect((await bench.cli(command.split(' '))).stderr).toContain('invalid_setting');
  });
});
