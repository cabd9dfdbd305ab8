import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { locateObjects } from '../../src/common/model-json.js';

const findJsonObjects = (text: string) => locateObjects(text).map(({ object }) => object);
const answer = { verdict: 'approve', text: 'a } and a { and a " and ```', list: [{ n: -1.5e-7 }, null, true] };
const json = JSON.stringify(answer);

describe('locateObjects', () => {
  it.each([
    ['bare', json],
    ['fenced', `\`\`\`json\r\n${JSON.stringify(answer, null, 2).replaceAll('\n', '\r\n')}\r\n\`\`\``],
    ['amid prose', `Here it is: ${json}. That's "all".`],
    ['after an unclosed brace', `if (x) { and then ${json}`],
    ['after a stray quote', `It starts with {"oops and then ${json}`],
    ['after an unfinished draft', `{"draft": ${json}`],
    ['in doubled braces', `{${json}}`],
    ['in an array', `[${json}]`],
  ])('finds an object that is %s', (_, text) => {
    expect(findJsonObjects(text)).toEqual([answer]);
  });

  it('gives several in order, and nothing for text that is not JSON', () => {
    expect(findJsonObjects('{"a":1} or {} or {"b":{"c":2}}')).toEqual([{ a: 1 }, {}, { b: { c: 2 } }]);
    expect(findJsonObjects(`{a: 1} {'a': 1} {"a" 1} {"a":`)).toEqual([]);
  });

  it('finds any object after any prose', () => {
    const object = fc.dictionary(fc.string(), fc.jsonValue());
    fc.assert(
      fc.property(fc.string(), object, (prose, value) => {
        const text = JSON.stringify(value);
        expect(findJsonObjects(`${prose}\nAnswer: ${text}`).at(-1)).toEqual(JSON.parse(text));
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it.each(['{', '{"', '{"a":', '{"a":[', '{"\\"', '{ ', '"{'])('gets past a megabyte of %s', (unit) => {
    expect(findJsonObjects(`${unit.repeat(1_000_000 / unit.length)}\nAnswer: ${json}`)).toEqual([answer]);
  });
});
