import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJson } from '../../src/common/json.js';
import { createClaudeParser } from '../../src/parsers/claude.js';
import { createCodexParser } from '../../src/parsers/codex.js';
import { createCopilotParser } from '../../src/parsers/copilot.js';
import { createGeminiParser } from '../../src/parsers/gemini.js';
import { createOpenCodeParser } from '../../src/parsers/opencode.js';
import { readLines } from '../../src/process/lines.js';
import { EventTotals } from '../../src/runs/turn/event-totals.js';

const PARSERS = {
  codex: createCodexParser,
  opencode: createOpenCodeParser,
  claude: createClaudeParser,
  gemini: createGeminiParser,
  copilot: createCopilotParser,
};
const answer = (text, more = {}) => ({ ok: true, answer: text, ...more });
const failure = (text, code?) => ({ ok: false, message: expect.stringContaining(text), code });

/** The verdicts in each folder's index.md. */
const VERDICTS = {
  codex: {
    plain: answer('The answer is 42.'),
    resume: answer('Still 42.'),
    fork: answer('42 on a fork.'),
    'commentary-shell': answer('a.txt says hello.'),
    patch: answer('Edited four files.'),
    'denied-write': answer('I could not write b.txt.'),
    'output-schema': answer('{"verdict":"ok","count":2}'),
    review: answer(expect.stringMatching(/^One problem found\./)),
    'retry-then-success': answer('Recovered.'),
    'unknown-model-warning': answer('Fine.'),
    'no-answer': answer(''),
    u2028: answer('one\u2028two\u2029three\nfour 😀'),
    'http-401': failure('401 Unauthorized', 'not_logged_in'),
    'http-400': failure('The requested model does not exist.'),
    'usage-limit': failure('hit your usage limit', 'rate_limited'),
    'rate-limit': failure('429 Too Many Requests', 'rate_limited'),
    'context-overflow': failure('ran out of room'),
    'connection-refused': failure('Connection failed', 'model_unreachable'),
    killed: undefined,
  },
  opencode: {
    plain: answer('The answer is 42.'),
    resume: answer('I said 42.'),
    'read-tools': answer('a.txt contains "alpha".\n\nNothing else: é ✓.'),
    'edit-write-bash': answer('Changed three files.'),
    'apply-patch': answer('Patched.'),
    reasoning: answer('42'),
    subagent: answer('Parent done.'),
    'permission-denied': answer('I cannot write here.'),
    'permission-ask-rejected': undefined,
    length: answer('The answer is cut o', { cut: true }),
    'empty-answer': answer(''),
    'retry-then-ok': answer('Recovered.'),
    'context-overflow': answer('Final answer.'),
    'error-401': failure('Incorrect API key provided.', 'not_logged_in'),
    'error-429': failure('Rate limit reached.', 'rate_limited'),
    'error-after-tool': failure('Bad request.'),
    'bad-model': failure('Unexpected server error'),
    'unknown-session': undefined,
    killed: undefined,
  },
  claude: {
    'read-success': answer('a.txt holds the word alpha.', { cut: false }),
    resume: answer('It has one line.', { cut: false }),
    'write-partly-denied': answer('I wrote b.txt; the other file was refused.', { cut: false }),
    'auth-401': failure('Invalid API key', 'not_logged_in'),
    'connection-refused': failure('', 'model_unreachable'),
    'resume-unknown': failure('No conversation found', 'session_not_found'),
  },
  gemini: {
    'read-success': answer('a.txt holds the word alpha.'),
    resume: answer('It has one line.'),
    'write-partly-denied': answer('I wrote b.txt; the rest was refused.'),
    'empty-answer': failure('empty response'),
    'auth-401': failure('API key not valid', 'not_logged_in'),
    'connection-refused': failure('fetch failed', 'model_unreachable'),
  },
  copilot: {
    'read-success': answer('a.txt holds the word alpha.'),
    continued: answer('PART-ONE PART-TWO'),
    'auth-401': failure('Authentication failed', 'not_logged_in'),
  },
};

const recording = (agent, name) => readFileSync(`fixtures/streams/${agent}/${name}.jsonl`);

async function parse(agent, chunks, maxBytes = Infinity) {
  const parser = PARSERS[agent]();
  const transcript = new EventTotals((text) => text, maxBytes);
  const events = [];
  const onLine = (line, bytes) => {
    transcript.count(bytes);
    for (const event of parser.event(parseJson(line))) events.push(transcript.add(event));
  };
  await readLines(chunks, { onLine });
  return Object.assign(transcript, { events });
}

describe.each(Object.keys(VERDICTS))('%s', (agent) => {
  const names = Object.keys(VERDICTS[agent]);

  test('has a verdict listed for every recording', () => {
    const recorded = readdirSync(`fixtures/streams/${agent}`).filter((file) => file.endsWith('.jsonl'));
    expect(names.map((name) => `${name}.jsonl`).sort()).toEqual(recorded.sort());
  });

  test.each(names)('%s gives its verdict, also amid noise and with nothing retained', async (name) => {
    const bytes = recording(agent, name);
    const noisy = Buffer.from(bytes.toString().replaceAll('\n', '\r\nnot json\n{"type":"new.kind"}\n[1]\n'));
    expect((await parse(agent, [bytes])).verdict).toEqual(VERDICTS[agent][name]);
    expect((await parse(agent, [noisy], 1)).verdict).toEqual(VERDICTS[agent][name]);
  });

  test('parses any chunking of a recording the same', async () => {
    const property = fc.asyncProperty(
      fc.constantFrom(...names),
      fc.array(fc.nat(), { maxLength: 200 }),
      async (name, cuts) => {
        const bytes = recording(agent, name);
        const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
        const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
        expect((await parse(agent, chunks)).events).toEqual((await parse(agent, [bytes])).events);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  test('does not throw, whatever takes the place of any field', () => {
    const events = names.flatMap((name) => recording(agent, name).toString().split('\n').filter(Boolean));
    const fieldsOf = (value) =>
      value && typeof value === 'object'
        ? Object.keys(value).flatMap((key) => [[value, key], ...fieldsOf(value[key])])
        : [];
    const parser = PARSERS[agent]();
    const transcript = new EventTotals((text) => text, Infinity);
    const property = fc.property(
      fc.constantFrom(...events),
      fc.nat(),
      fc.jsonValue(),
      fc.string(),
      (line, pick, junk, text) => {
        const event = JSON.parse(line);
        const fields = fieldsOf(event);
        const [holder, key] = fields[pick % fields.length];
        holder[key] = junk;
        const parsed = [...parser.event(event), ...parser.event(junk), ...(parser.stderrLine?.(text) ?? [])];
        expect(() => parsed.forEach((each) => transcript.add(each))).not.toThrow();
      },
    );
    fc.assert(property, { seed: 2, numRuns: 3000 });
  });
});

test.each([
  ['codex', 'patch', ['/repo/a.txt', '/repo/new.txt', '/repo/old.txt']],
  ['opencode', 'edit-write-bash', ['/repo/a.txt', '/repo/new.txt']],
  ['opencode', 'apply-patch', ['/repo/c.txt', '/repo/a.txt', '/repo/src/b.js']],
  ['claude', 'write-partly-denied', ['/repo/b.txt']],
])('%s %s lists its file changes', async (agent, name, paths) => {
  const { activity } = await parse(agent, [recording(agent, name)]);
  expect(activity.fileChanges.map(({ path }) => path)).toEqual(paths);
});

test("Claude Code's denial names the tool and its path, without the words meant for the model", async () => {
  const { denials } = await parse('claude', [recording('claude', 'write-partly-denied')]);
  expect([...denials]).toEqual(['Write /home/user/outside.txt']);
});

test('a missing file is not a denial', async () => {
  expect((await parse('opencode', [recording('opencode', 'permission-denied')])).denials.size).toBe(2);
});

test("OpenCode's usage is the sum of its steps, and a price of zero is unknown", async () => {
  const bytes = recording('opencode', 'apply-patch');
  const tokens = { inputTokens: 200, cachedInputTokens: 0, outputTokens: 40 };
  expect((await parse('opencode', [bytes])).usage).toEqual({ ...tokens, costUsd: 0.00028 });
  const unpriced = Buffer.from(bytes.toString().replaceAll('"cost":0.00014', '"cost":0'));
  expect((await parse('opencode', [unpriced])).usage).toStrictEqual(tokens);
});

test("Claude Code's usage is this run's alone, with an advisor model apart", async () => {
  const own = { inputTokens: 100, cachedInputTokens: 0, outputTokens: 20, costUsd: 0.0008 };
  const bytes = recording('claude', 'resume');
  expect((await parse('claude', [bytes])).usage).toEqual({ ...own, byModel: { 'claude-opus-5-6': own } });

  const advisor = '"advisor":{"inputTokens":5,"cacheReadInputTokens":2,"outputTokens":3,"costUSD":0.5},';
  const advised = bytes.toString().replace('"model_usage_since_last_result":{', `$&${advisor}`);
  expect((await parse('claude', [Buffer.from(advised)])).usage).toMatchObject({
    inputTokens: 107,
    costUsd: 0.5008,
    byModel: { advisor: { inputTokens: 7, cachedInputTokens: 2, outputTokens: 3 }, 'claude-opus-5-6': own },
  });
});
