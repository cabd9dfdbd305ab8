import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { writeBriefing } from '../../src/advice/advisor/briefing.js';
import { countCall, newSession } from '../../src/advice/advisor/session.js';
import { has } from '../support/capabilities.js';
import { shortened } from '../support/durations.js';
import { ADVICE, adviceReply, completion, failure, MADE_UP_KEY, startStub } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

async function setUp(env: Record<string, string> = {}) {
  const [bench, stub] = [await createWorkbench(), await startStub(adviceReply())];
  const start = async (more: Record<string, string> = {}) => {
    const hub = await bench.startHub({ ADVISOR_MODEL: 'wise', ADVISOR_BASE_URL: `${stub.url}/v1`, ...env, ...more });
    const consult = (args: object = {}, options = {}) =>
      hub.call('consult_advisor', { session_id: 'repo:task', kind: 'plan', question: 'Which way?', ...args }, options);
    return { ...hub, consult };
  };
  return { bench, stub, start };
}

test("advisor-mcp's settings and arguments work unchanged, and a session carries things forward", async () => {
  const { stub, start, bench } = await setUp({
    ADVISOR_PROVIDER: 'openai-compatible',
    ADVISOR_API_KEY: 'advisor-key-1234',
    ADVISOR_TOKEN_PARAM: 'max_tokens',
    ADVISOR_MAX_OUTPUT_TOKENS: '1200',
    ADVISOR_TIMEOUT_MS: '60000',
    ADVISOR_MAX_CONTEXT_CHARS: '120000',
    ADVISOR_MAX_CALLS_PER_SESSION: '8',
    ADVISOR_MAX_CALLS_PER_MINUTE: '30',
    ADVISOR_STYLE: 'detailed',
    ADVISOR_STORE: 'memory',
  });
  const hub = await start();
  const facts = {
    goal: 'GOAL',
    state: 'STATE',
    attempt: 'ATTEMPT',
    expected_outcome: 'OUTCOME',
    constraints: 'LIMIT',
    evidence: ['SEEN'],
    options: ['LEFT'],
    files_touched: ['FILE'],
  };
  expect(await hub.consult({ ...facts, context: `advisor-key-1234 ${MADE_UP_KEY}`, cwd: bench.outside })).toMatchObject(
    {
      ok: true,
      advice: ADVICE,
      callsLeft: 7,
      usage: { inputTokens: 10, outputTokens: 5 },
      transcript: { used: false },
      warnings: [expect.stringContaining('cwd was not used'), expect.stringContaining('before the model saw it')],
    },
  );
  const [first] = stub.requests;
  expect(first).toMatchObject({
    path: '/v1/chat/completions',
    headers: { authorization: 'Bearer advisor-key-1234' },
    body: { model: 'wise', max_tokens: 1200 },
  });
  for (const fact of [...Object.values(facts).flat(), 'Be thorough', '[REDACTED] [REDACTED]'])
    expect(first.said).toContain(fact);

  await hub.call('update_advisor_session', { session_id: 'repo:task', decisions: ['DECIDED'], open_questions: 'OPEN' });
  for (const kind of ['stuck', 'review', 'risk', 'decision'])
    await hub.consult({ kind, question: `About ${kind}`, max_history_messages: 1 });
  await hub.consult({ kind: 'handoff', style: 'brief', include_history: false });
  const systems = stub.requests.map(({ body }) => body.messages[0].content);
  expect(new Set(systems).size).toBe(6);
  for (const system of systems) expect(system).toContain('Keep evidence apart from assumption');
  expect(stub.requests[4].said).toMatch(/GOAL[^]*LIMIT[^]*DECIDED[^]*OPEN[^]*FILE[^]*About risk.*\n.*Scripted advice/);
  expect(stub.requests[4].said).not.toMatch(/About review|STATE/);
  expect(stub.requests[5].said).not.toMatch(/Scripted advice|Be thorough/);

  const id = { session_id: 'repo:task' };
  await hub.call('update_advisor_session', { ...id, open_questions: [], replace: true });
  const session = await hub.call('get_advisor_session', id);
  expect(session).toMatchObject({
    goal: 'GOAL',
    constraints: ['LIMIT'],
    decisions: ['DECIDED'],
    openQuestions: [],
    callCount: 6,
  });
  expect(session.recentConsults.at(-1)).toMatchObject({ kind: 'handoff', advice: ADVICE });
  const health = await hub.call('advisor_health');
  expect(health).toMatchObject({ ok: true, provider: 'openai-compatible', model: 'wise', hasApiKey: true });
  expect(JSON.stringify(health)).not.toContain('advisor-key');
  expect(await hub.call('reset_advisor_session', id)).toEqual({ ok: true, existed: true });
  expect(await hub.call('get_advisor_session', id)).toMatchObject({ exists: false, callCount: 0, callsLeft: 8 });
  expect(stub.requests).toHaveLength(6);
});

test('the anthropic provider advises through structured output', async () => {
  const { bench, start } = await setUp();
  bench.model.play([{ reasoning: 'Hmm.', text: JSON.stringify({ ...ADVICE, verdict: 'Revise' }) }]);
  const hub = await start({ ADVISOR_PROVIDER: 'anthropic', ADVISOR_BASE_URL: bench.model.url, ANTHROPIC_LOG: 'debug' });
  expect((await hub.consult()).advice).toEqual(ADVICE);
  expect(bench.model.turns[0].body).toMatchObject({
    max_tokens: 8000,
    output_config: { format: { type: 'json_schema', schema: { additionalProperties: false } } },
  });
});

test('a bad reply gets exactly one repair, and its text is never lost', async () => {
  const { stub, start } = await setUp({ AGENT_MAX_RESULT_CHARS: '3000' });
  const hub = await start();
  stub.play(completion(`<think>{"verdict":"stop"}</think>Here:\n\`\`\`json\n${JSON.stringify(ADVICE)}\n\`\`\``));
  expect([(await hub.consult()).advice, stub.requests.length]).toEqual([ADVICE, 1]);

  stub.play(adviceReply({ verdict: 'maybe' }), adviceReply());
  expect(await hub.consult()).toMatchObject({ ok: true, repaired: true, callsLeft: 10, usage: { inputTokens: 20 } });
  expect(stub.requests[1].said).toMatch(/maybe[^]*could not be used: verdict/);

  stub.play(completion('Use a queue.'), completion('I said: a queue.'), adviceReply());
  expect(await hub.consult()).toMatchObject({
    ok: false,
    error: { code: 'invalid_response', text: 'Use a queue.', repairText: 'I said: a queue.' },
  });
  expect(stub.requests).toHaveLength(2);

  stub.play(completion('Use a queue.'), failure(401, 'expired'));
  expect((await hub.consult()).error).toMatchObject({ code: 'not_logged_in', text: 'Use a queue.' });

  stub.play(completion('{"verdict":"pro', { finish: 'length' }));
  expect((await hub.consult()).error).toMatchObject({
    message: expect.stringContaining('ADVISOR_MAX_OUTPUT_TOKENS'),
    text: '{"verdict":"pro',
  });
  expect(stub.requests).toHaveLength(1);

  const summary = 'long '.repeat(2000).trim();
  stub.play(adviceReply({ summary }));
  const long = await hub.consult();
  expect(JSON.stringify(long).length).toBeLessThanOrEqual(3000);
  expect(JSON.parse(readFileSync(long.truncated.split(' is in ')[1], 'utf8')).advice.summary).toBe(summary);
});

test('budgets count before the request, and context is cut by priority', async () => {
  const { stub, start } = await setUp({ ADVISOR_MAX_CALLS_PER_SESSION: '2', ADVISOR_MAX_CONTEXT_CHARS: '2000' });
  const hub = await start();
  stub.play(failure(400, 'no'), adviceReply());
  expect(await hub.consult()).toMatchObject({ ok: false, callsLeft: 1 });
  const question = 'why? '.repeat(200);
  expect(await hub.consult({ question, evidence: 'SEEN', context: `START${'x'.repeat(9000)}END` })).toMatchObject({
    callsLeft: 0,
    contextCut: ['context'],
  });
  const sent = stub.requests[1].body.messages[1].content;
  expect(sent.length).toBeLessThanOrEqual(2000);
  for (const kept of [question, 'SEEN', 'START', 'characters cut', 'END']) expect(sent).toContain(kept);
  expect((await hub.consult()).error.code).toBe('limit_exceeded');
  expect(stub.requests).toHaveLength(2);
  expect((await hub.consult({ session_id: 'other' })).ok).toBe(true);
  for (const bad of [{ question: ' ' }, { question: 'x'.repeat(50_001) }, { kind: 'chat' }]) {
    expect(
      (await hub.callRaw('consult_advisor', { session_id: 's', kind: 'plan', question: 'q', ...bad })).isError,
    ).toBe(true);
  }
});

test('the budget per minute is a sliding window', () => {
  const settings: any = { maxCallsPerSession: 12, maxCallsPerMinute: 2 };
  const session = countCall(countCall(newSession(), settings, 0), settings, 30_000);
  expect(() => countCall(session, settings, 59_000)).toThrow(
    expect.objectContaining({ code: 'limit_exceeded', hint: 'Try again in 1 s.' }),
  );
  expect(countCall(session, settings, 60_000).callCount).toBe(3);
});

test('a briefing keeps the question whole and the rest within the budget', () => {
  const text = fc.nat(900).map((length) => '😀x'.repeat(length));
  const turn = fc
    .record({ speaker: fc.constantFrom('user', 'assistant'), text })
    .map(({ speaker, text }) => ({ speaker, show: () => text }));
  const facts = fc.record({ question: text, state: text, context: text });
  fc.assert(
    fc.property(facts, fc.array(turn, { minLength: 1 }), fc.nat(20_000), (facts, turns, budget) => {
      const sources: any = { facts, session: newSession(), history: [], transcript: { turns, whole: true } };
      const { text, cut } = writeBriefing(sources, budget, (same) => same);
      const question = `<question>\n${facts.question}\n</question>`;
      expect(text.endsWith(question)).toBe(true);
      expect(text.length).toBeLessThanOrEqual(Math.max(budget, question.length));
      expect(text).not.toMatch(/\p{Cs}/u);
      if (cut.length === 0) expect(text).toBe(writeBriefing(sources, Infinity, (same) => same).text);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test('one session takes calls in turn, others run beside it, and a cancelled call leaves the queue uncounted', async () => {
  const { stub, start } = await setUp();
  const hub = await start();
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  stub.play(async () => (await held, adviceReply()), adviceReply());
  const first = hub.consult();
  await vi.waitFor(() => expect(stub.requests).toHaveLength(1), 20_000);
  const cancel = new AbortController();
  const abandoned = hub.consult({}, { signal: cancel.signal, onProgress: () => cancel.abort() });
  const second = hub.consult();
  await expect(abandoned).rejects.toThrow();
  expect((await hub.consult({ session_id: 'other' })).ok).toBe(true);
  expect(stub.requests).toHaveLength(2);
  release();
  expect([(await first).callsLeft, (await second).callsLeft]).toEqual([11, 10]);
});

test('the file store is private and versioned, and its rules hold between hubs', async () => {
  const { bench, stub, start } = await setUp({
    ADVISOR_STORE: 'file',
    ADVISOR_MAX_CALLS_PER_SESSION: '4',
    ...shortened({ abandonedSession: 3000 }),
  });
  const folder = join(bench.home, 'sessions');
  const hubs = await Promise.all([
    start({ ADVISOR_DATA_DIR: '~/sessions' }),
    start({ ADVISOR_DATA_DIR: `${folder}/` }),
  ]);
  let [active, peak] = [0, 0];
  stub.play(async () => {
    peak = Math.max(peak, ++active);
    await sleep(200);
    active--;
    return adviceReply();
  });
  const session_id = '../../repo:task';
  const results = await Promise.all(
    [...hubs, ...hubs, ...hubs].map((hub) => hub.consult({ session_id, goal: `Use ${MADE_UP_KEY}` })),
  );
  expect(results.map((result) => result.callsLeft ?? result.error.code).sort()).toEqual([
    0,
    1,
    2,
    3,
    'limit_exceeded',
    'limit_exceeded',
  ]);
  expect([peak, stub.requests.length]).toEqual([1, 4]);

  expect(readdirSync(folder)).toEqual([expect.stringMatching(/^[\da-f]{64}\.session\.json$/)]);
  const file = join(folder, readdirSync(folder)[0]);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ version: 1, goal: 'Use [REDACTED]', callCount: 4 });
  if (has.modes) expect([folder, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);

  for (const [content, why] of [
    ['{"version":2}', /newer version/],
    ['{"vers', /damaged/],
  ] as const) {
    writeFileSync(file, content);
    expect((await hubs[0].consult({ session_id })).error.message).toMatch(why);
    expect(readFileSync(file, 'utf8')).toBe(content);
  }
  await hubs[0].call('reset_advisor_session', { session_id });

  // A hub that dies in the middle of a consult has spent the call, and its lock goes stale.
  stub.play({ raw: () => process.kill(hubs[0].pid, 'SIGKILL') }, adviceReply());
  await expect(hubs[0].consult({ session_id })).rejects.toThrow();
  utimesSync(`${file}.lock`, 0, 0);
  expect(await hubs[1].consult({ session_id })).toMatchObject({ ok: true, callsLeft: 2 });
});

test('advice is read before it is redacted, and says so only when it lost something', async () => {
  const { stub, start } = await setUp({ POSTGRES_PASSWORD: 'postgres' });
  const hub = await start();
  const [begin, end] = ['BEGIN', 'END'].map((edge) => `Check -----${edge} PRIVATE KEY-----`);
  const risks = [begin, 'db/postgres.js calls parseTheEncodedPrivateKeyBlock', 'show ? "password" : "text"', end];
  stub.play(adviceReply({ risks }));
  expect(await hub.consult()).toMatchObject({ advice: { risks }, warnings: [] });

  stub.play(completion(`Well: ${JSON.stringify({ ...ADVICE, checks: ['Set PASSWORD=', `Drop ${MADE_UP_KEY}`] })}`));
  expect(await hub.consult()).toMatchObject({
    advice: { checks: ['Set PASSWORD=', 'Drop [REDACTED]'] },
    warnings: ['Text that looked like a secret was replaced with [REDACTED].'],
  });
  expect(JSON.stringify(await hub.call('get_advisor_session', { session_id: 'repo:task' }))).not.toContain(MADE_UP_KEY);
});
