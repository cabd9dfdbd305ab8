import { expect, test } from 'vitest';
import { entryPath } from '../../src/package.js';
import { has, lacks } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { createFakeBench, fakePrompt, WRITE } from '../support/fake.js';
import { shellPath } from '../support/shell.js';

const reconnect = { emit: { type: 'error', message: 'Reconnecting... 1/5 (high demand)' } };
const failed = (message) => ({ emit: { type: 'turn.failed', error: { message } } });
const brokenSandbox = { ran: { output: 'bwrap: No permissions to create new namespace', exitCode: 1 } };
const rejected = (reason) => ({
  stderr: `ERROR codex_core::tools::router: error=exec_command failed: CreateProcess { message: "Rejected(\\"${reason}\\")" }`,
});
const blocked = rejected('`type a.txt` rejected: blocked by policy');
const neverStarted = { ran: { output: 'Failed to create unified exec process: no sandbox user', exitCode: -1 } };
const failedPatch = { emit: { type: 'item.completed', item: { type: 'file_change', changes: [], status: 'failed' } } };
const error = (code, text = '') => ({ ok: false, error: { code, message: expect.stringContaining(text) } });

test.concurrent.for([
  [
    'a recovered error, then exit 1',
    [reconnect, { answer: 'A' }, { exit: 1 }],
    { ok: true, errors: [], warnings: [expect.stringContaining('high demand')] },
  ],
  [
    'only stderr, and exit 0',
    [{ stderr: '\u001b[31mError:\u001b[0m no such model' }],
    error('agent_error', 'Error: no such model'),
  ],
  [
    'a crash',
    [{ narrate: 'So far' }, { stderr: 'panic' }, { exit: 101 }],
    { ...error('nonzero_exit', 'panic'), finalMessage: 'So far', exitCode: 101 },
  ],
  ['a failed turn, and exit 0', [failed('Bad request')], error('agent_error', 'Bad request')],
  [
    'a rejected flag',
    [{ stderr: "error: unexpected argument '--json'" }, { exit: 2 }],
    error('nonzero_exit', "0.177.3) rejected its arguments or config: error: unexpected argument '--json'"),
  ],
  [
    'a denial, then no answer',
    [{ stderr: 'ERROR patch rejected: read-only' }, { answer: ' ' }],
    error('empty_answer', 'patch rejected'),
  ],
  [
    'words, then no answer',
    [{ narrate: 'It is 42.' }, { answer: '' }],
    { ...error('empty_answer', 'without an answer'), finalMessage: 'It is 42.' },
  ],
  ['an answer that speaks of a 401', [{ answer: 'status 401 Unauthorized' }], { ok: true }],
  [
    'a sandbox that ran no command',
    [brokenSandbox, { answer: 'A' }],
    { ...error('sandbox_unavailable', 'bwrap'), finalMessage: 'A' },
  ],
  [
    'one command that prints such an error',
    [{ ran: { output: 'fine' } }, brokenSandbox, { answer: 'A' }],
    { ok: true },
  ],
  [
    'only commands that were blocked',
    [blocked, { answer: 'A' }],
    {
      ...error('sandbox_unavailable', '`type a.txt` rejected: blocked by policy'),
      finalMessage: 'A',
      commands: [{ command: 'type a.txt', status: 'blocked' }],
    },
  ],
  [
    'only commands that could not start',
    [neverStarted, { answer: 'A' }],
    { ...error('sandbox_unavailable', 'no sandbox user'), finalMessage: 'A' },
  ],
  [
    'a blocked command beside one that ran',
    [blocked, { ran: { output: 'no match', exitCode: 1 } }, { answer: 'A' }],
    { ok: true, warnings: [expect.stringContaining('blocked by policy')] },
  ],
  ['a blocked command, then a failed turn', [blocked, failed('Bad request')], error('agent_error', 'Bad request')],
  [
    'a refused removal, then an answer',
    [rejected('`rm -f a` rejected: rm -f style commands are not permitted'), { answer: 'A' }],
    { ok: true, warnings: [expect.stringContaining('not permitted')] },
  ],
  [
    'a refused removal on Windows, then an answer',
    [rejected("`cmd.exe /c 'del /f a.txt'` rejected: blocked by policy"), { answer: 'A' }],
    { ok: true, warnings: [expect.stringContaining('del /f')] },
  ],
  ['a patch that failed in a read-only run', [failedPatch, { answer: 'A' }], { ok: true }],
  ['bytes that come one by one, with no last newline', [{ byteByByte: 'é漢😀' }], { ok: true, finalMessage: 'é漢😀' }],
  [
    'a 10 MB event line',
    [{ flood: { lines: 1, lineBytes: 1e7 } }, { answer: 'A' }],
    { ok: true, finalMessage: 'A', truncated: true },
  ],
  [
    'an event past the line limit',
    [{ flood: { lines: 1, lineBytes: 7e7 } }, { answer: 'A' }],
    { ok: true, finalMessage: 'A' },
  ],
  [
    'a 500 MB stream',
    [{ flood: { lines: 500, lineBytes: 1e6 } }, { answer: 'A' }],
    { ok: true, finalMessage: 'A', truncated: true },
  ],
  ['a flood on stderr', [{ floodStderr: 50 }, { answer: 'A' }], { ok: true, finalMessage: 'A', truncated: true }],
  [
    'a flood on stderr, then its cause',
    [{ floodStderr: 5 }, { stderr: 'the cause' }],
    error('agent_error', 'the cause'),
  ],
])('%s', async ([, steps, expected], context) => {
  const { run } = await createFakeBench({}, context);
  expect(await run(steps)).toMatchObject(expected);
});

test('a write run in which every patch failed', async () => {
  const { run } = await createFakeBench();
  const result = await run([failedPatch, { answer: 'A' }], WRITE);
  expect(result).toMatchObject({ ...error('sandbox_unavailable', 'none of its patches'), finalMessage: 'A' });
});

test('a CLI that lingers after its verdict', async () => {
  const { run } = await createFakeBench(shortened({ linger: 200 }));
  expect(await run([{ answer: 'A' }, { sleep: 600_000 }])).toMatchObject({
    ok: true,
    finalMessage: 'A',
    timedOut: false,
  });
});

test('an answer survives a CLI that exits without draining stdout', async () => {
  const { run, hub } = await createFakeBench();
  const { ok, runId } = await run([{ answerRepeated: ['0123456789', 2e6] }, { exit: 0 }]);
  expect(ok).toBe(true);
  const lastPage = await hub.call('agent_result', { run_id: runId, part: 'answer', offset: 2e7 - 4 });
  expect(lastPage).toMatchObject({ totalChars: 2e7, text: '6789' });
});

test('a CLI that exits without reading a long prompt does not hurt the hub', async () => {
  const { hub, repo } = await createFakeBench({ FAKE_EXIT_UNREAD: '1' });
  const ask = () => hub.call('codex_run', { cwd: repo, prompt: '漢'.repeat(100_000) });
  expect([await ask(), await ask()]).toMatchObject([error('nonzero_exit', 'code 3'), error('nonzero_exit')]);
});

test('a write run that changed files needs no answer', async () => {
  const { run } = await createFakeBench();
  expect(await run([{ shell: 'echo x > b.txt' }, { answer: '' }], WRITE)).toMatchObject({
    ok: true,
    finalMessage: null,
  });
  expect(await run([{ answer: '' }], WRITE)).toMatchObject(error('empty_answer'));
});

test
  .skipIf(lacks('shell'))
  .for([
    ['with its environment', ''],
    ...(has.procFiles ? [['with a bare environment', 'env -u LOCAL_AGENT_HUB_RUN']] : []),
  ])('a hub that an agent starts %s refuses to run agents', async ([, prefix]) => {
  const bench = await createFakeBench();
  const inner = fakePrompt({ answer: 'Nested.' });
  const nested = `${prefix} node ${shellPath(entryPath('index'))} run codex '${inner}' --json`;
  const { finalMessage } = await bench.run([{ answerWithOutputOf: nested }]);
  expect(JSON.parse(finalMessage).error.code).toBe('recursion_blocked');
  expect((await bench.cli(['run', 'codex', inner])).stdout).toBe('Nested.');
});
