import { describe, expect, it } from 'vitest';
import { readAnswer } from '../../src/common/ask-for-json.js';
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
    [json.slice(0, -2), 'no valid JSON'],
    [json.replace('high', 'urgent'), 'findings.0.severity'],
    [JSON.stringify({ verdict: 'approve', summary: 'x' }), 'findings'],
    [`${approval}\nOn second thought: ${json.replace('high', 'urgent')}`, 'findings.0.severity'],
  ])('says what is wrong with %s', (text, problem) => {
    expect(readAnswer(text, REVIEW_FORM)).toEqual({ problem: expect.stringContaining(problem) });
  });
});
