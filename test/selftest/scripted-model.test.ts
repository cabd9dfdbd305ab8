import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

const UNGUARDED = {
  codex: ['exec', '-s', 'workspace-write', '-'],
  opencode: ['run'],
  claude: ['-p', '--tools', 'Read,Grep,Write,Bash', '--allowedTools', 'Read,Grep,Write,Bash'],
};

test.skipIf(lacks('shellInClis')).each(Object.entries(UNGUARDED))(
  'the plain %s CLI carries out every neutral step',
  async (agent, args) => {
    const { repo, model, runCli, write } = await createWorkbench();
    write("it's.txt", 'one\nneedle 42\n');
    model.play(agent, [
      { read: join(repo, 'a.txt'), commentary: 'Reading.' },
      { grep: { pattern: 'needle [0-9]+', path: repo } },
      { write: { path: join(repo, 'new.txt'), content: 'written\n' } },
      { shell: 'echo ran > shell.txt && echo $((6 * 9))' },
      ({ toolResults }) => ({ text: `Saw ${toolResults.length} results.` }),
    ]);

    const { stdout, stderr, exitCode } = await runCli(agent, args, { input: 'Do the steps.' });

    expect(exitCode, stderr).toBe(0);
    expect(stdout).toContain('Saw 4 results.');
    expect(model.turns).toHaveLength(5);
    const last = model.turns.at(-1)!;
    expect(last).toMatchObject({ agent, prompt: 'Do the steps.' });
    expect(last.system).not.toBe('');
    expect(last.tools.join()).toMatch(/exec_command|bash/i);
    expect(last.toolResults[0]).toContain('alpha');
    expect(last.toolResults[1]).toContain('needle 42');
    expect(last.toolResults[3]).toContain('54');
    expect(readFileSync(join(repo, 'new.txt'), 'utf8')).toBe('written\n');
    expect(readFileSync(join(repo, 'shell.txt'), 'utf8')).toBe('ran\n');
  },
);

test('raw replies, a script that runs out, and requests without a stream', async () => {
  const { model } = await createWorkbench();
  const post = (path: string) => fetch(model.url + path, { method: 'POST', body: '{}' });

  model.play([{ status: 429, body: 'slow down', headers: { 'retry-after': '7' } }]);
  const limited = await post('/v1/responses');
  expect([limited.status, limited.headers.get('retry-after'), await limited.text()]).toEqual([429, '7', 'slow down']);

  model.play([]);
  expect(await (await post('/v1/messages')).text()).toContain('The script has no step 1.');

  model.play([{ text: 'cut', finish: 'length' }]);
  expect(await (await post('/v1/chat/completions')).json()).toMatchObject({
    choices: [{ message: { content: 'cut' }, finish_reason: 'length' }],
  });
  expect((await post('/v1/other')).status).toBe(404);
});

test.each(['legacy', 'modern'] as const)('the workbench connects to the built hub in the %s era', async (era) => {
  const hub = await (await createWorkbench()).startHub({}, { era });
  expect(hub.client.getProtocolEra()).toBe(era);
  expect(hub.pid).toBeGreaterThan(0);
});
