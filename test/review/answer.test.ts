import { describe, expect, it } from 'vitest';
import { askForJson } from '../../src/common/ask-for-json.js';
import { readAnswer } from '../../src/common/read-answer.js';
import { REVIEW_FORM } from '../../src/workflows/review/answer.js';

const finding = { file: 'a.js', line: 3, quote: 'x', title: 'Wrong', detail: 'Why.', severity: 'high' };
const answer = { verdict: 'request_changes', summary: 'One problem.', findings: [finding] };
const json = JSON.stringify(answer);
const approval = JSON.stringify({ verdict: 'approve', summary: '', findings: [] });

describe("a reviewer's answer", () => {
  it.each([
    json,
    `\`\`\`json\n${json}\n\`\`\``,
    `I read {"name": "shop"} in package.json.\n${json}\nThe config could be {"strict": true}.`,
    `<think>${approval}</think>${json}`,
    `{"review": "below"} ${json}`,
  ])('reads %s', (text) => {
    expect(readAnswer(text, REVIEW_FORM)).toEqual({ value: answer });
  });

  it.each([
    ['12', 12],
    [' L12', 12],
    ['12-14', 12],
    [12.5, 12],
    [0, null],
    [-3, null],
    ['unknown', null],
    [null, null],
    [undefined, null],
  ])('takes line %j as %j, and keywords in any case', (line, expected) => {
    const loose = { ...answer, verdict: 'Request changes', findings: [{ ...finding, line, severity: ' HIGH' }] };
    expect(readAnswer(JSON.stringify(loose), REVIEW_FORM)).toEqual({
      value: { ...answer, findings: [{ ...finding, line: expected }] },
    });
  });

  it.each([
    ['Looks fine to me.', 'no valid JSON'],
    [approval.slice(0, -2), 'breaks off'],
    [`${approval}\nOn second thought: ${json.slice(0, 80)}`, 'breaks off'],
    [json.replace('high', 'urgent'), 'findings.0.severity'],
    [JSON.stringify({ verdict: 'approve', summary: 'x' }), 'findings'],
    [`${approval}\nOn second thought: ${json.replace('high', 'urgent')}`, 'findings.0.severity'],
  ])('says what is wrong with %s', (text, problem) => {
    expect(readAnswer(text, REVIEW_FORM)).toEqual({ problem: expect.stringContaining(problem) });
  });
});

describe('a damaged answer', () => {
  const [a, b, c] = ['A', 'B', 'C'].map((title) => ({ ...finding, title, quote: `quote ${title}` }));
  const listing = (...findings: unknown[]) => JSON.stringify({ ...answer, findings }, null, 2);
  const three = listing(a, b, c);
  const oneBad = listing(a, { ...b, severity: 'urgent' }, c);
  const cutOff = three.slice(0, three.indexOf('quote C'));

  it.each(['\tif (x)', 'one\r\ntwo', String.raw`/\d+\./`, 'print("hi")'])('loses nothing by a raw %j', (quote) => {
    const text = `<think>${approval}</think> See {"a": 1,}:\n${three.replace('quote B', quote)}\nThat is "all.`;
    expect(readAnswer(text, REVIEW_FORM)).toEqual({ value: { ...answer, findings: [a, { ...b, quote }, c] } });
  });

  it.each([
    ['trailing commas', three.replaceAll('"high"', '"high",').replace(/}\s*]/, '},]')],
    ['missing commas', three.replaceAll('},', '}')],
    ['a comment', three.replace('"Why.",', '"Why.", // sure')],
    ['a sketch after it', `${three} I did not say {"verdict": "approve", ...}.`],
  ])('loses nothing by %s', (_, text) => {
    expect(readAnswer(text, REVIEW_FORM)).toEqual({ value: { ...answer, findings: [a, b, c] } });
  });

  it.each([
    [/findings.1.severity.*1 item had/, oneBad, 'AC'],
    [/findings.0.title.*2 items had/, listing({ ...a, title: undefined }, b, null), 'B'],
    [/breaks off/, cutOff, 'AB'],
    [/not valid in places/, three.replace('quote B', 'f({ k: row["id"] }, "x")'), 'AC'],
    [/verdict was taken to be/, JSON.stringify({ findings: [a] }), 'A'],
  ])('keeps the other findings, and warns with %s', (warning, text, titles) => {
    const { value, loss } = readAnswer(text, REVIEW_FORM);
    expect(value?.findings.map(({ title }) => title).join('')).toBe(titles);
    expect(loss?.warning).toMatch(warning);
  });

  it('never passes for whole, wherever it is cut', () => {
    for (let end = 0; end < three.length; end++) {
      const { value, loss } = readAnswer(three.slice(0, end), REVIEW_FORM);
      if (value) expect(loss).toBeDefined();
      expect(value?.findings ?? []).toEqual([a, b, c].slice(0, three.slice(0, end).split('"high"').length - 1));
    }
  });

  it.each(['[', '"', '" ', '\\', '{"verdict":', '{"a":1},', '"\t",'])('gets past a long run of %j', (unit) => {
    const text = `{"verdict": "approve", "findings": [${unit.repeat(200_000 / unit.length)}`;
    expect(readAnswer(text, REVIEW_FORM).problem).toBeDefined();
  });

  it.each([
    ['is not repaired if nothing is lost', three.replace('Why.', '\t'), undefined, 'first'],
    ['gives way to a repair with more', oneBad, three, 'repair'],
    ['gives way to a repair that shows nothing was cut', three.slice(0, -3), three, 'repair'],
    ['stays if the repair only omits the bad finding', oneBad, listing(a, c), 'first'],
    ['stays if the repair has less', cutOff, approval, 'first'],
    ['stays if the repair is prose', oneBad, 'Sorry.', 'first'],
  ] as const)('%s', async (_, first, repair, better) => {
    const asked = await askForJson({
      form: REVIEW_FORM,
      ask: () => Promise.resolve(first),
      askToRepair: () => Promise.resolve(repair ?? 'Not to be asked.'),
      textOf: (text) => text,
      isComplete: () => true,
      signal: new AbortController().signal,
    });
    expect([asked.repair, asked.used]).toEqual([repair, { first, repair }[better]]);
  });
});
