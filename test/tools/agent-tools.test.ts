import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REDACTION_WARNING } from '../../src/policy/redact.js';
import { has, lacks } from '../support/capabilities.js';
import { createFakeBench, fakePrompt, WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

test.each(['legacy', 'modern'] as const)('lists truthful tools to a %s client, and answers a call', async (era) => {
  const bench = await createWorkbench();
  const writers = async (env) => {
    const { tools } = await (await bench.startHub({ AGENT_TOOLSETS: 'agents', ...env }, { era })).client.listTools();
    return tools.filter(({ annotations }) => !annotations.readOnlyHint).map(({ name }) => name);
  };
  expect(await writers({})).toEqual(['agent_cancel']);
  expect(await writers({ AGENT_ALLOW_WRITE: '1' })).toEqual([
    'codex_run',
    'opencode_run',
    'agent_run',
    'agent_review',
    'agent_solve',
    'agent_cancel',
    'agent_apply',
  ]);

  const hub = await bench.startHub({}, { era });
  const { tools } = await hub.client.listTools();
  expect(tools.find(({ name }) => name === 'agent_compare')._meta).toEqual({
    'anthropic/alwaysLoad': true,
    'anthropic/maxResultSizeChars': 40_000,
  });
  const listed = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  expect(Buffer.byteLength(JSON.stringify(listed))).toBeLessThanOrEqual(14_000);
  expect(hub.client.getInstructions().length).toBeLessThan(4096);

  const reply = await hub.callRaw('codex_run', { prompt: 'hi', cwd: bench.repo, unknown_argument: 1, model: '' });
  expect(reply.structuredContent).toEqual(JSON.parse(reply.content[0].text));
  expect(reply.structuredContent).toEqual({
    ok: true,
    agent: 'codex',
    model: 'gpt-5.5',
    status: 'succeeded',
    cwd: bench.repo,
    mode: 'read_only',
    sandbox: 'os',
    finalMessage: 'Scripted answer.',
    errors: [],
    warnings: ['Unknown arguments were ignored: "unknown_argument".'],
    commands: [],
    fileChanges: [],
    exitCode: 0,
    signal: null,
    timedOut: false,
    truncated: false,
    durationMs: expect.any(Number),
    runId: expect.any(String),
    sessionId: expect.any(String),
    threadId: reply.structuredContent.sessionId,
    usage: { inputTokens: 100, cachedInputTokens: 40, outputTokens: 10 },
  });
});

test('agent_health reports what is installed, and the settings as they were given', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({ AGENT_OPENCODE_BIN: join(bench.root, 'missing'), AGENT_MAX_CONCURRENCY: 'lots' });
  expect(await hub.call('agent_health')).toMatchObject({
    nodeVersion: process.version,
    platform: process.platform,
    gitAvailable: true,
    writeAllowed: false,
    codexInstalled: true,
    codexVersion: 'codex-cli 0.177.3',
    opencodeInstalled: false,
    opencodeVersion: null,
    claudeInstalled: true,
    allowedRoots: [bench.repo],
    activeTasks: 0,
    maxConcurrency: 3,
    executables: { codex: expect.stringContaining('vendor'), opencode: 'opencode (not found)' },
    warnings: [expect.stringContaining('AGENT_MAX_CONCURRENCY')],
  });
});

test('every refusal is a result with its code, a hint, and nothing run', async () => {
  const bench = await createWorkbench();
  const missing = join(bench.root, 'missing');
  const hub = await bench.startHub({
    AGENT_CODEX_BIN: missing,
    AGENT_OPENCODE_BIN: missing,
    AGENT_CLAUDE_BIN: missing,
  });
  const refusal = async (tool, args, on = hub) => {
    const reply = await on.callRaw(tool, { prompt: 'hi', cwd: bench.repo, ...args });
    const { error, ...result } = reply.structuredContent;
    expect(reply.isError).toBeUndefined();
    expect(result).toMatchObject({
      ok: false,
      status: 'failed',
      finalMessage: null,
      durationMs: 0,
      errors: [error.message],
    });
    expect(result.cwd).toBe(args.cwd ?? bench.repo);
    expect(error.hint).not.toBe('');
    return error.code;
  };
  expect(await refusal('codex_run', { cwd: ' ' })).toBe('invalid_cwd');
  expect(await refusal('codex_run', { cwd: 'repo' })).toBe('cwd_not_absolute');
  expect(await refusal('codex_run', { cwd: missing }, await bench.startHub({ AGENT_ALLOWED_ROOTS: '' }))).toBe(
    'no_allowed_roots',
  );
  expect(await refusal('codex_run', { cwd: missing })).toBe('cwd_not_found');
  expect(await refusal('codex_run', { cwd: bench.outside, ...WRITE })).toBe('cwd_outside_allowed');
  expect(await refusal('codex_run', WRITE)).toBe('write_not_allowed');
  expect(await refusal('opencode_run', { auto_approve: true })).toBe('write_not_allowed');
  expect(await refusal('codex_run', {})).toBe('codex_not_found');
  expect(await refusal('opencode_run', {})).toBe('opencode_not_found');
  expect(await refusal('agent_run', { agent: 'claude' })).toBe('claude_not_found');

  for (const args of [
    { model: '--dangerously-bypass-approvals-and-sandbox' },
    { effort: 'x"\nnotify=["a"]' },
    { prompt: ' ' },
  ]) {
    expect(await refusal('codex_run', args)).toBe('invalid_argument');
  }
  expect(await refusal('opencode_run', { agent: '../../x' })).toBe('invalid_argument');
  expect(await refusal('codex_run', { session_id: '--last' })).toBe('session_not_found');
  expect(await refusal('opencode_run', { session_id: "ses_1' or '1" })).toBe('session_not_found');

  const compared = await hub.call('agent_compare', { prompt: 'hi', cwd: 'repo' });
  const refused = { ok: false, error: { code: 'cwd_not_absolute' }, result: { ok: false } };
  expect(compared).toMatchObject({ cwd: 'repo', codex: refused, opencode: refused });
  expect(compared).not.toHaveProperty('ok');
});

test('input past a limit is refused', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub();
  for (const args of [{ prompt: 'x'.repeat(100_001) }, { timeout_seconds: 9 }, { mode: 'danger' }]) {
    expect(await hub.callRaw('codex_run', { prompt: 'hi', cwd: bench.repo, ...args })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^MCP error -32602: .*codex_run: \w+: /) }],
    });
  }
  const { stdout } = await bench.cli(['run', 'codex', '--json'], { input: 'x'.repeat(1_000_001) });
  expect(JSON.parse(stdout).error.code).toBe('input_too_long');
});

test.skipIf(lacks('scripts'))('a CLI that cannot start is spawn_failed', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({ AGENT_CODEX_BIN: bench.write('broken', '#!/no/such/shell', 0o755) });
  expect((await hub.call('codex_run', { prompt: 'hi', cwd: bench.repo })).error.code).toBe('spawn_failed');
});

test.each([
  [{ FAKE_HELP: '--json', FAKE_VERSION: '0.110.0' }, '--ignore-rules'],
  ...(has.confinedCodex ? [[{ FAKE_VERSION: '0.130.0' }, 'confine']] : []),
])('a Codex with %j is refused with the upgrade command', async (env, reason) => {
  const { run } = await createFakeBench(env);
  expect((await run([{ answer: 'Ran.' }])).error).toEqual({
    code: 'sandbox_unavailable',
    message: expect.stringContaining(reason),
    hint: expect.stringContaining('npm install -g @openai/codex@latest'),
    kind: 'setup',
  });
});

test("no run starts if Codex's MCP servers cannot be listed", async () => {
  const { run } = await createFakeBench({ FAKE_SERVERS: 'garbled' });
  expect(await run([{ answer: 'Ran.' }])).toMatchObject({ finalMessage: null, error: { code: 'spawn_failed' } });
});

test("a CLI gets no model unless asked, no bypass flag, and none of the hub's or host's secrets", async () => {
  const dropped = {
    ADVISOR_API_KEY: 'a',
    DELEGATE_API_KEY: 'a',
    SECOND_OPINION_MODELS: 'a/b',
    CLAUDE_CODE_MESSAGING_TOKEN: 'a',
  };
  const bench = await createFakeBench({
    ...dropped,
    OPENAI_API_KEY: 'kept',
    AGENT_X: 'x',
    AGENT_PASS_ENV: 'AGENT_X',
    PWD: '/',
  });
  const launch = async (args) => JSON.parse((await bench.run([{ answerWithLaunch: true }], args)).finalMessage);

  const { args, env, cwd } = await launch({});
  expect(args).not.toContain('-m');
  expect(args.join(' ')).not.toMatch(/danger|yolo|full-auto|--trust|--approve/);
  expect(Object.keys(env).filter((name) => name in dropped || name.startsWith('AGENT_'))).toEqual(['AGENT_X']);
  expect({ cwd, ...env }).toMatchObject({ cwd: bench.repo, PWD: bench.repo, OPENAI_API_KEY: '[REDACTED]' });
  expect((await launch({ model: 'm1', effort: 'high' })).args.join(' ')).toContain(
    'model_reasoning_effort="high" -m m1',
  );
});

test('secrets are removed from answers, events, errors, progress, records and the log, before any cut', async () => {
  const secret = `ghp_${'Ab1'.repeat(12)}`;
  const bench = await createFakeBench({ AGENT_DEBUG: 'true' });
  const progress = [];
  const steps = [
    { narrate: secret },
    { sleep: 400 },
    { ran: { output: `${' '.repeat(1170)}${secret}${' '.repeat(2000)}` } },
  ];
  const options = { onProgress: ({ message }) => progress.push(message) };
  const answered = await bench.run([...steps, { answer: `It is ${secret}` }], { output_mode: 'events' }, options);
  const failed = await bench.run([{ stderr: `${secret} ${'x'.repeat(1970)}` }, { exit: 1 }]);
  const stored = await bench.hub.call('agent_result', { run_id: answered.runId, part: 'events' });

  expect(answered.finalMessage).toBe('It is [REDACTED]');
  expect(answered.commands[0].outputPreview).toMatch(/\[REDACTED\] *\n\[… \d+ characters cut/);
  expect(answered.events.at(-1).type).toBe('turn.completed');
  expect(progress.join()).toContain('codex: ');
  expect(bench.hub.stderr()).toContain('prompt:');
  const everything = [answered, failed, stored, progress, bench.hub.stderr(), await bench.hub.call('agent_result')];
  expect(JSON.stringify(everything)).not.toContain('Ab1Ab1');
  for (const { runId, warnings } of [answered, failed]) {
    expect(warnings).toContain(REDACTION_WARNING);
    const folder = join(bench.stateDir, 'runs', runId);
    expect(readFileSync(join(folder, 'request.json'), 'utf8')).toContain('[REDACTED]');
    for (const name of readdirSync(folder))
      expect(readFileSync(join(folder, name), 'utf8'), name).not.toContain('Ab1Ab1');
  }
});

test('a run and a comparison warn of a removed secret only where the result lacks one', async () => {
  const secret = `ghp_${'Ab1'.repeat(12)}`;
  const bench = await createFakeBench({ POSTGRES_PASSWORD: 'postgres' });
  const answer = 'In db/postgres.js, `show ? "password" : "text"` is fine, and the log says [REDACTED].';
  expect(await bench.run([{ answer }])).toMatchObject({ finalMessage: answer, warnings: [] });
  expect((await bench.run([{ narrate: secret }, { answer: 'Done.' }])).warnings).toEqual([]);
  expect((await bench.run([{ ran: { output: secret } }, { answer: 'Done.' }])).warnings).toEqual([REDACTION_WARNING]);

  const compare = (answer) =>
    bench.hub.call('agent_compare', { cwd: bench.repo, agents: ['codex'], prompt: fakePrompt({ answer }) });
  expect((await compare('Done.')).warnings).toBeUndefined();
  expect((await compare(`${'Well. '.repeat(30)}${secret}`)).warnings).toEqual([REDACTION_WARNING]);
});

test('prompts stay out of the log without AGENT_DEBUG', async () => {
  const bench = await createFakeBench();
  await bench.run([{ answer: 'private words' }]);
  expect(bench.hub.stderr()).toBe('');
});

test('agent_compare with parallel false asks Codex first, and takes one agent twice', async () => {
  const bench = await createFakeBench();
  const prompt = fakePrompt(
    { shell: 'mkdir busy' },
    { sleep: 300 },
    { shell: 'rmdir busy' },
    { answerWithLaunch: true },
  );
  const args = { cwd: bench.repo, prompt, parallel: false, agents: ['codex:a:1', ' Codex '], codex_model: 'b' };
  const { results, parallel } = await bench.hub.call('agent_compare', args);
  expect(parallel).toBe(false);
  expect(results.map(({ member, result }) => [member, JSON.parse(result.finalMessage).args.at(-2)])).toEqual([
    ['codex:a:1', 'a:1'],
    ['codex', 'b'],
  ]);
});

test('all three real agents answer one agent_compare', async () => {
  const bench = await createWorkbench();
  const content = randomUUID();
  bench.model.play([
    { read: bench.write('notes.txt', content) },
    (turn) => ({ text: `${turn.agent} ${turn.toolResults[0]}` }),
  ]);
  const agents = ['claude', 'codex', 'opencode'];
  const { results, status } = await (
    await bench.startHub()
  ).call('agent_compare', { cwd: bench.repo, prompt: 'Read', agents });
  expect(status).toBe('succeeded');
  expect(results.map(({ result }) => result.finalMessage)).toEqual(
    agents.map((agent) => expect.stringMatching(new RegExp(`^${agent} [^]*${content}`))),
  );
});

test('the real Claude Code registers the hub and gets both answers from agent_compare', async () => {
  const bench = await createWorkbench();
  const content = randomUUID();
  const reader = [{ read: bench.write('notes.txt', content) }, (turn) => ({ text: turn.toolResults[0] })];
  const call = {
    name: 'mcp__local-agent-hub__agent_compare',
    args: { prompt: 'What is in notes.txt?', cwd: bench.repo },
  };
  bench.model.play(reader);
  bench.model.play('claude', [{ tool: call }, (turn) => ({ text: turn.toolResults[0] })]);

  const host = (...args) =>
    bench.runCli('claude', args, { input: 'Compare them.', env: { AGENT_ALLOWED_ROOTS: undefined } });
  const entry = join(process.cwd(), 'dist/index.js');
  const added = await host(
    'mcp',
    'add',
    'local-agent-hub',
    '--env',
    `AGENT_ALLOWED_ROOTS=${bench.repo}`,
    '--',
    'node',
    entry,
  );
  expect(added.exitCode).toBe(0);
  const { stdout } = await host('-p', '--allowedTools', 'mcp__local-agent-hub');

  expect(bench.model.turns[0].tools).toContain(call.name);
  const answered = {
    ok: true,
    exitStatus: { exitCode: 0 },
    result: { finalMessage: expect.stringContaining(content) },
  };
  expect(JSON.parse(stdout.slice(0, stdout.lastIndexOf('}') + 1))).toMatchObject({
    codex: answered,
    opencode: answered,
    parallel: true,
  });
});
