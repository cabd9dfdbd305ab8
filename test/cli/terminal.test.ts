import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { sideBySide, table, wrapLines } from '../../src/cli/columns.js';
import { COMMANDS } from '../../src/cli/commands.js';
import { entryPath } from '../../src/package.js';
import { readRequest } from '../../src/records/store.js';
import { has, lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, fakePrompt } from '../support/fake.js';
import { onTerminal } from './on-terminal.js';

const UNSET = { env: { AGENT_ALLOWED_ROOTS: undefined } };
const hostile = 'safe\u001b[2J\u001b]0;title\u0007\u009b31m\r\u202etext';

test('run allows the current directory, takes stdin, and prints the answer alone, with no control characters', async () => {
  const { cli } = await createFakeBench();
  const input = fakePrompt({ answer: hostile });
  expect(await cli(['run', 'codex'], { ...UNSET, input })).toMatchObject({ exitCode: 0, stdout: 'safetext' });
  const { stdout } = await cli(['run', 'codex', '-', '--json'], { input });
  expect(JSON.parse(stdout).finalMessage).toBe(hostile);
  expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});

test.skipIf(lacks('shell'))('a prompt on stdin that never ends is refused', async () => {
  const { repo, env } = await createFakeBench();
  const pipeline = ['-c', 'yes | node "$0" run codex --json', entryPath('index')];
  const { stdout } = await execa('sh', pipeline, { cwd: repo, env, extendEnv: false, reject: false });
  expect(JSON.parse(stdout).error.code).toBe('input_too_long');
});

test.skipIf(lacks('shell'))(
  'what is piped in joins a typed prompt, and a pipe that stays silent is given up',
  async () => {
    const { repo, env, stateDir } = await createFakeBench();
    const promptOf = async (script) => {
      const args = ['-c', script.replace('HUB', 'node "$0" run codex --json'), entryPath('index')];
      const impatient = { ...env, ...shortened({ silentPipe: 500 }) };
      const { stdout, stderr } = await execa('sh', args, {
        cwd: repo,
        env: impatient,
        extendEnv: false,
        reject: false,
      });
      return [readRequest(stateDir, JSON.parse(stdout).runId).prompt, stderr];
    };
    expect(await promptOf('printf log | HUB Explain this')).toEqual(['Explain this\n\nlog', '']);
    expect(await promptOf('HUB Explain < a.txt')).toEqual(['Explain\n\nalpha\n', '']);
    expect(await promptOf('true | HUB Explain')).toEqual(['Explain', '']);
    expect(await promptOf('{ sleep 2; printf late; } | HUB Explain -')).toEqual(['Explain\n\nlate', '']);
    if (has.fifos)
      expect(await promptOf('mkfifo idle; HUB Explain <> idle')).toEqual([
        'Explain',
        expect.stringContaining('left out'),
      ]);
  },
);

test('hints name options, and a missing member names the agents that are installed', async () => {
  const { cli } = await createFakeBench();
  expect((await cli(['show', 'nope'])).stderr).toContain('Run `local-agent-hub runs`');
  const { stdout } = await cli(['compare', fakePrompt({ answer: 'A' }), '--agents', 'codex,opencode'], {
    env: { AGENT_OPENCODE_BIN: '/none' },
  });
  expect(stdout).toMatch(/Installed: codex, claude.*\. Name those in --agents\./);
  expect(JSON.parse((await cli(['usage', '--json'])).stdout).total.calls).toBe(1);
});

test('writing takes --write, whatever the settings say', async () => {
  const { cli } = await createFakeBench();
  const mode = async (...flags) =>
    JSON.parse((await cli(['run', 'codex', fakePrompt({ answer: 'A' }), '--json', ...flags])).stdout).mode;
  expect([await mode(), await mode('--write')]).toEqual(['read_only', 'workspace_write']);
});

test('a failure exits 1 with its code and hint, and a usage error exits 2', async () => {
  const { cli } = await createFakeBench();
  const failing = fakePrompt({ exit: 7 });
  expect(await cli(['run', 'codex', failing])).toMatchObject({
    exitCode: 1,
    stdout: '',
    stderr: expect.stringContaining('nonzero_exit'),
  });
  expect((await cli(['compare', failing, '--agents', 'codex'])).exitCode).toBe(1);
  expect((await cli(['show', 'nope'])).stderr).toContain('run_not_found');
  for (const args of [
    ['nope'],
    ['run'],
    ['run', 'codex'],
    ['run', 'codex', 'hi', '--effort', 'a b'],
    ['review', '--ref', 'main'],
    ['run', 'gpt', 'hi'],
    ['run', 'codex', 'hi', '--timeout', '1m'],
    ['runs', '--nope'],
  ]) {
    expect((await cli(args)).exitCode, args.join(' ')).toBe(2);
  }
});

test('every command has --help', async () => {
  const { cli } = await createFakeBench();
  const overview = (await cli(['--help'])).stdout;
  expect((await cli(['help', 'solve'])).stdout).toMatch(/^Usage: local-agent-hub solve/);
  for (const name of Object.keys(COMMANDS)) {
    expect(overview).toContain(`  ${name} `);
    expect(await cli([name, '--help'])).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining(`Usage: local-agent-hub ${name}`),
    });
  }
});

test('a job is started, listed, followed, shown and applied; another is cancelled', async () => {
  const bench = await createFakeBench();
  const out = async (...args) => (await bench.cli(args, UNSET)).stdout;
  const writing = fakePrompt({ shell: 'echo x > b.txt' }, { answer: 'Wrote it.' });
  const runId = await out('run', 'codex', writing, '--write', '--worktree', '--background');
  expect(await out('show', runId, '--follow')).toBe('Wrote it.');
  expect(await out('runs')).toMatch(new RegExp(`${runId} +succeeded, patch waiting +codex`));
  expect(await out('show', runId, '--part', 'diff')).toContain('+x');
  const below = { ...UNSET, cwd: join(bench.write('sub/c.txt', ''), '..') };
  expect((await bench.cli(['show', runId], below)).stderr).toContain('Apply it with');
  expect(await out('apply', runId)).toContain('Changed 1 file');
  expect((await bench.cli(['show', runId], below)).stderr).toContain('The patch is applied.');
  expect(existsSync(join(bench.repo, 'b.txt'))).toBe(true);

  const stuck = await out('compare', fakePrompt(...bench.gate().steps), '--agents', 'codex:a,codex:b', '--background');
  expect(await out('cancel', stuck)).toContain('cancelled');
});

test.skipIf(lacks('terminal'))('on a terminal there are live status lines, colour and columns', async () => {
  const bench = await createFakeBench();
  const prompt = fakePrompt({ narrate: `Looking${hostile}` }, { sleep: 1500 }, { answer: 'Both agree.' });
  const stdout = await onTerminal(bench, ['compare', prompt, '--agents', 'codex:a,codex:b'], { columns: 100 });
  expect(stdout).toContain('\u001b[32msucceeded');
  expect(stdout).toMatch(/codex:b.* says: Lookingsafe/);
  expect(stdout).toMatch(/Both agree\. +│ Both agree\./);
  expect(stdout).not.toContain('\u001b[2J');
  // From the top row, tmux answers this one by saving the screen to its scrollback.
  expect(stdout).not.toContain('\u001b[J');
});

test('columns line up by display width, and stack where they do not fit', () => {
  expect(sideBySide(['漢字\nb', 'c'], 83)).toBe(`漢字${' '.repeat(36)} │ c\nb${' '.repeat(39)} │`);
  expect(sideBySide(['a', 'b'], 60)).toBe('a\n\nb');
});

test('text wraps at words, keeps its indentation, and hangs below the last column of a table', () => {
  expect(wrapLines('abcde fghij\n  if (a  &&  b)', 15)).toEqual(['abcde fghij', '  if (a  &&  b)']);
  expect(wrapLines('abcde fghij', 5)).toEqual(['abcde', 'fghij']);
  expect(table([['ok', 'one two three four five six']], 26)).toBe('ok  one two three four\n    five six');
});
