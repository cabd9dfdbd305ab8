import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTranscript, renderTranscript, WINDOW_BYTES } from '../../src/advice/transcript/read-transcript.js';
import { entryPath } from '../../src/package.js';
import { createRedactor } from '../../src/policy/redact.js';
import { adviceReply, MADE_UP_KEY, startStub } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

const CONSULT = { session_id: 's', kind: 'plan', question: 'Is the plan sound?' };
const entry = (type: string, content: unknown, fields = {}) =>
  `${JSON.stringify({ type, message: { content }, ...fields })}\n`;

test('with the real Claude Code as host, an early fact reaches the advisor and an early secret does not', async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(adviceReply())];
  const hook = { type: 'command', command: `"${process.execPath}" "${entryPath('index')}" hook` };
  bench.configure({ claude: { hooks: { PreToolUse: [{ matcher: 'mcp__.*__consult_advisor', hooks: [hook] }] } } });
  const env = { ADVISOR_MODEL: 'wise', ADVISOR_BASE_URL: stub.url };
  const servers = JSON.stringify({
    mcpServers: { hub: { command: process.execPath, args: [entryPath('index')], env, alwaysLoad: true } },
  });
  const host = async (input: string, share: string, ...more: string[]) => {
    const args = ['-p', '--output-format', 'json', '--mcp-config', servers, '--allowedTools', 'mcp__hub,Read', ...more];
    return JSON.parse((await bench.runCli('claude', args, { input, env: { AGENT_SHARE_TRANSCRIPT: share } })).stdout);
  };

  const consult = { tool: { name: 'mcp__hub__consult_advisor', args: CONSULT } };
  bench.model.play([consult, { text: 'Noted.' }]);
  const { session_id } = await host(`The release train is called Marmalade. The deploy key is ${MADE_UP_KEY}.`, 'true');
  bench.model.play([{ read: join(bench.repo, 'a.txt') }, consult, ({ toolResults }) => ({ text: toolResults[1] })]);
  const shared = await host('Read a.txt, then ask the advisor.', 'true', '--resume', session_id);
  expect(shared.result).toMatch(/"ok":true.*"transcript":\{"used":true/);
  expect(stub.requests[0].said).toContain('Marmalade');
  expect(stub.requests[1].said).toMatch(
    /\[user\] The release train is called Marmalade. The deploy key is \[REDACTED\][^]*Noted[^]*\[tool call\] Read[^]*\[tool result\].*alpha/,
  );
  expect(JSON.stringify(stub.requests)).not.toContain(MADE_UP_KEY);
  // Controls: the host did hold the secret, and with sharing off the fact stays with the host.
  expect(JSON.stringify(bench.model.turns.at(-1)?.body)).toContain(MADE_UP_KEY);
  const unshared = await host('Once more.', 'false', '--resume', session_id);
  expect(unshared.result).toContain('"transcript":{"used":false');
  expect(stub.requests[2].said).not.toContain('Marmalade');
});

test('only a ticket from the hook opens a transcript, and only once', async () => {
  const [bench, stub] = [await createWorkbench(), await startStub(adviceReply())];
  const transcript_path = bench.write(join(bench.home, '.claude/projects/p/s.jsonl'), entry('user', 'Marmalade'));
  const on = { AGENT_SHARE_TRANSCRIPT: 'true' };
  const event = {
    tool_name: 'mcp__plugin_x_y__consult_advisor',
    tool_input: { ...CONSULT, transcript_ticket: 'mine' },
    transcript_path,
  };
  const hook = (input: unknown, env = {}) =>
    bench.cli(['hook'], { input: typeof input === 'string' ? input : JSON.stringify(input), env });
  const silent = await Promise.all([hook(event), hook('{broken', on), hook({ ...event, tool_name: 'Bash' }, on)]);
  for (const { exitCode, stdout, stderr } of silent) expect([exitCode, stdout, stderr]).toEqual([0, '', '']);

  const { hookSpecificOutput } = JSON.parse((await hook(event, on)).stdout);
  expect(hookSpecificOutput).toEqual({
    hookEventName: 'PreToolUse',
    updatedInput: { ...CONSULT, transcript_ticket: expect.stringMatching(/^\w{32}$/) },
  });
  const { updatedInput } = hookSpecificOutput;
  const advisor = { ADVISOR_MODEL: 'wise', ADVISOR_BASE_URL: stub.url };
  const [off, hub] = await Promise.all([bench.startHub(advisor), bench.startHub({ ...advisor, ...on })]);
  expect((await off.call('consult_advisor', updatedInput)).transcript).toEqual({
    used: false,
    reason: 'AGENT_SHARE_TRANSCRIPT is off.',
  });

  bench.write(join(bench.stateDir, 'forged'), JSON.stringify({ version: 1, transcriptPath: transcript_path }));
  for (const args of [
    { transcript_path },
    ...[transcript_path, '../forged', '0'.repeat(32), {}].map((transcript_ticket) => ({ transcript_ticket })),
  ]) {
    expect(await hub.call('consult_advisor', { ...CONSULT, ...args })).toMatchObject({
      ok: true,
      transcript: { used: false },
    });
  }
  expect(JSON.stringify(stub.requests)).not.toContain('Marmalade');
  expect((await hub.call('consult_advisor', updatedInput)).transcript).toEqual({ used: true, turns: 1 });
  expect(stub.requests.at(-1)?.said).toContain('Marmalade');
  expect((await hub.call('consult_advisor', updatedInput)).transcript.used).toBe(false);
});

test('a huge transcript gives the task and the newest turns', async () => {
  const bench = await createWorkbench();
  const filler = entry('user', [{ type: 'tool_result', content: 'log '.repeat(25_000) }]);
  const file = bench.write(
    'long.jsonl',
    [
      entry('user', 'A note of the host', { isMeta: true }),
      entry('user', 'The task.'),
      filler.repeat(Math.ceil((2 * WINDOW_BYTES) / filler.length)),
      entry('assistant', 'A subagent', { isSidechain: true }),
      entry('assistant', [
        { type: 'thinking', thinking: 'Private' },
        { type: 'tool_use', name: 'Login', input: { password: 'correct horse' } },
      ]),
      entry('user', [
        {
          type: 'tool_result',
          is_error: true,
          content: [{ type: 'text', text: 'Denied\u2028twice' }, { type: 'image' }],
        },
      ]),
      '{"type":"user","mess',
    ].join(''),
  );
  expect(renderTranscript(await readTranscript(file), createRedactor({}), 2000)).toEqual({
    text: '[user] The task.\n\n[… earlier turns left out …]\n\n[tool call] Login {"password":"[REDACTED]"}\n\n[tool error] Denied\u2028twice\n(image)',
    turns: 3,
    cut: true,
  });
});
