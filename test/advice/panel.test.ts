import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { findPosition } from '../../src/advice/panel/opinion.js';
import { completion, failure, MADE_UP_KEY, ollamaReply, startStub, type StubRequest } from '../support/stub-api.js';
import { createWorkbench } from '../support/workbench.js';

function respond({ path, body, said }: StubRequest) {
  if (path.endsWith('/embeddings')) {
    const data = body.input.map((text: string, index: number) => ({
      index,
      embedding: text.includes('not safe') ? [0, 1] : [1, 0],
    }));
    return { body: { data: data.reverse(), usage: { prompt_tokens: 4, total_tokens: 4, cost: 0.0001 } } };
  }
  if (path.endsWith('/models')) return { body: { data: [{ id: 'a/yes' }, { id: 'b/no' }] } };
  if (path === '/api/tags') return { body: { models: [{ name: 'local:latest' }] } };
  if (path === '/api/chat') return ollamaReply('Fine by me.');
  if (said.includes('<answer')) return completion('B dissents.', { cost: 0.01 });
  if (body.model === 'c/retired') return failure(404, { message: 'No endpoints found' });
  return completion(
    `I am ${body.model}.\n**POSITION:** It is ${body.model === 'b/no' ? 'not safe | at all' : 'safe'}`,
    { cost: 0.002 },
  );
}

async function setUp(env: Record<string, string | undefined> = {}) {
  const [bench, stub] = [await createWorkbench(), await startStub(respond)];
  const hub = await bench.startHub({
    OPENROUTER_BASE_URL: `${stub.url}/api/v1`,
    OPENROUTER_API_KEY: 'router-key',
    OLLAMA_HOST: stub.url,
    ...env,
  });
  const call = async (args: object, tool = 'second_opinion', options = {}) => {
    const result = await hub.callRaw(tool, { prompt: 'Is it sound?', ...args }, options);
    expect([result.content.length, result.structuredContent]).toEqual([1, undefined]);
    return { text: (result.content[0] as any).text as string, isError: result.isError };
  };
  return { bench, stub, call };
}

test("mcp-second-opinion's settings work unchanged, and a mixed panel shows positions first", async () => {
  const { stub, call } = await setUp({
    SECOND_OPINION_MODELS: 'a/yes,b/no,a/yes,c/retired,ollama:local',
    SECOND_OPINION_SYNTH: 'd/judge',
    SECOND_OPINION_TIMEOUT_MS: '60000',
    SECOND_OPINION_MAX_TOKENS: '1024',
    SECOND_OPINION_TEMPERATURE: '0.7',
    SECOND_OPINION_CONCURRENCY: '2',
    SECOND_OPINION_EMBEDDINGS: 'on',
    SECOND_OPINION_EMBED_MODEL: 'e/embed',
    SECOND_OPINION_DISAGREE_THRESHOLD: '0.35',
  });
  let [active, peak] = [0, 0];
  stub.play(async (request) => {
    peak = Math.max(peak, ++active);
    await sleep(300);
    active--;
    return respond(request);
  });
  const { text, isError } = await call({
    prompt: `Is it sound? ${MADE_UP_KEY}`,
    system: 'Be terse.',
    synthesize: true,
  });
  expect([isError, peak]).toEqual([undefined, 2]);
  expect(text.replace(/\d+ms/g, 'Nms').replace(/127[\d.:]+/, 'HOST')).toMatchInlineSnapshot(`
    "# Second opinion — 4 models

    **Question:** Is it sound? [REDACTED]

    | Member | Position | Tokens | Cost |
    |---|---|---|---|
    | a/yes | It is safe | 15 | $0.002 |
    | b/no | It is not safe \\| at all | 15 | $0.002 |
    | c/retired | _failed: provider_error_ | unknown | unknown |
    | ollama:local | _none stated_ | 10 | unknown |

    ## a/yes (Nms, 15 tok)

    I am a/yes.
    **POSITION:** It is safe

    ## b/no (Nms, 15 tok)

    I am b/no.
    **POSITION:** It is not safe | at all

    ## c/retired — FAILED

    > error: HOST answered with HTTP 404: No endpoints found (provider_error)
    > Check the base URL and the model name: model ids retire, and privacy filters hide some.

    ## ollama:local (Nms, 10 tok)

    Fine by me.

    ## ⚖ Disagreement: strong disagreement — flagged

    Max cosine distance 1.000 (a/yes vs b/no), mean 0.667.

    This compares wording. A claim and its opposite can score as alike, so go by the positions.

    ## 🔎 Synthesis

    _By d/judge, which saw no names: A = a/yes, B = b/no, C = ollama:local._

    B dissents.

    > warning: Text that looked like a secret was replaced with [REDACTED] before the model saw it.

    ---
    Total: 59 tokens (with synthesis 15, embeddings 4). Cost: $0.0141, plus 1 call of unknown cost. 1 of 4 failed."
  `);

  const members = stub.requests.slice(0, 4);
  for (const { said } of members) expect(said).toMatch(/^Be terse\.\n\n.*POSITION.*\nIs it sound\? \[REDACTED\]$/);
  expect(members.find(({ body }) => body.model === 'a/yes')).toMatchObject({
    headers: { authorization: 'Bearer router-key' },
    body: { max_tokens: 1024, temperature: 0.7 },
  });
  expect(members.find(({ path }) => path === '/api/chat')?.headers.authorization).toBeUndefined();
  const [embedding, synthesis] = stub.requests.slice(4);
  expect(embedding.body).toMatchObject({ model: 'e/embed', encoding_format: 'float' });
  expect(synthesis.body.model).toBe('d/judge');
  expect(synthesis.said).toMatch(/conflict first.*minority[^]*far apart[^]*not safe/);
  expect(synthesis.said).not.toMatch(/a\/yes|b\/no|ollama/);

  stub.play(respond);
  const listed = (await call({}, 'list_panel_models')).text;
  expect(listed).toMatch(
    /a\/yes \(offered[^]*c\/retired \(NOT offered[^]*ollama:local \(offered[^]*d\/judge \(NOT offered/,
  );
  expect(stub.requests.map(({ path }) => path).sort()).toEqual(['/api/tags', '/api/v1/models']);
  stub.play({ body: {} });
  expect((await call({}, 'list_panel_models')).text).toMatch(/a\/yes \(not checked[^]*ollama:local \(not checked/);
});

test('only the failure of every member is an error, and long or cancelled panels lose nothing', async () => {
  const { bench, stub, call } = await setUp({ AGENT_MAX_RESULT_CHARS: '4000', SECOND_OPINION_CONCURRENCY: '1' });
  expect(await call({ models: ['c/retired'] })).toEqual({
    isError: true,
    text: expect.stringContaining('No endpoints found'),
  });
  expect(await call({ models: ['gpt-4o'] })).toEqual({
    isError: true,
    text: expect.stringContaining('invalid_argument'),
  });

  stub.play(respond);
  expect(await call({ models: ['ollama:one', 'gpt-4o'] })).toEqual({
    isError: undefined,
    text: expect.stringMatching(/1 model[^]*Not asked: "gpt-4o"/),
  });

  stub.play(respond);
  expect((await call({ models: ['ollama:one', 'ollama:two'] })).text).toContain('Cost: unknown');
  expect(stub.requests.map(({ path }) => path)).toEqual(['/api/chat', '/api/chat']);

  stub.play((request) =>
    request.path.endsWith('/embeddings') || request.said.includes('<answer')
      ? failure(400, 'refused')
      : respond(request),
  );
  const partial = await call({ synthesize: true });
  expect(partial.isError).toBeUndefined();
  expect(partial.text).toMatch(/3 models[^]*By openai\/gpt-4o-mini[^]*> error:.*refused[^]*no embedding score/);
  expect(partial.text).not.toContain('Disagreement');
  expect(stub.requests[0].body).toMatchObject({ max_tokens: 8000 });

  const long = `${'word '.repeat(3000)}\nPOSITION: long`;
  stub.play(completion(long), completion('Short and whole.'));
  const { text } = await call({ models: ['a/yes', 'b/no'] });
  expect(text.length).toBeLessThanOrEqual(4000);
  expect(text).toMatch(/Short and whole[^]*Total:/);
  expect(readFileSync(text.split(' is in ').at(-1)!, 'utf8')).toContain(long);

  const cancel = new AbortController();
  stub.play(completion('Paid for.'), { raw: () => cancel.abort() });
  await expect(
    call({ models: ['a/yes', 'b/no', 'c/never'] }, 'second_opinion', { signal: cancel.signal }),
  ).rejects.toThrow();
  const folder = join(bench.stateDir, 'answers');
  const saved = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  await vi.waitFor(() => expect(saved().join()).toContain('Paid for.'), 20_000);
  expect(stub.requests).toHaveLength(2);
});

test('without a key only the OpenRouter members fail', async () => {
  const { stub, call } = await setUp({ OPENROUTER_API_KEY: undefined });
  expect(await call({ models: ['a/yes', ' ', 'ollama:local'] })).toEqual({
    isError: undefined,
    text: expect.stringMatching(/Set OPENROUTER_API_KEY[^]*Fine by me/),
  });
  expect(stub.requests).toHaveLength(1);
});

test.each([
  ['Reasons.\nPOSITION: Yes.', 'Yes.'],
  ['Reasons.\r\n**Position: Yes**\r\n', 'Yes'],
  ['Reasons.\n### Position:\nYes.', 'Yes.'],
  ['All on one line. POSITION: Yes.', 'Yes.'],
  ['```css\nposition: absolute;\n```', undefined],
  ['No such line.', undefined],
])('the position in %j', (text, position) => expect(findPosition(text)).toBe(position));
