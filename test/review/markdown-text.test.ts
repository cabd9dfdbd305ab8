import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, it } from 'vitest';
import { codeBlock, inline, quoted } from '../../src/workflows/review/markdown-text.js';

const renderer = new MarkdownIt({ html: true });

describe('foreign text in Markdown', () => {
  it('leaves code and comparisons readable', () => {
    expect(quoted('Use `Array<string>` if a < b:\r\n```ts\r\n<b>\r\n```')).toBe(
      '> Use `Array<string>` if a < b:\n> ```\n> <b>\n> ```',
    );
  });

  it('gives a renderer that allows HTML no tag and no image', () => {
    expect(renderer.render('<img src=x> ![a](b)').match(/<img/g)).toHaveLength(2);
    const pieces = [
      '<img src=x>',
      '![a](b)',
      '`',
      '```',
      '~~~',
      '\n',
      '\n\n',
      '\r',
      ' ',
      '\\',
      '|',
      '-',
      '[a](',
      ')',
      '>',
    ];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 14, size: 'max' }), (parts) => {
        for (const wrap of [inline, quoted, codeBlock])
          expect(renderer.render(wrap(parts.join('')))).not.toContain('<img');
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

it('ends a bare address before what it would swallow, and takes U+2028 for a line break', () => {
  expect(quoted('http://a.test/`<img>` www.a.test/<img> `http://a.test/`')).toBe(
    '> http://a.test/ `<img>` www.a.test/ \\<img> `http://a.test/`',
  );
  expect(quoted('a\u2028```\n<img>\n```')).toBe('> a\n> ```\n> <img>\n> ```');
});
