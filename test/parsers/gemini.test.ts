import { expect, test } from 'vitest';
import { createGeminiParser } from '../../src/parsers/gemini.js';

test.each([
  ['Half ofWhole.\n', 'Whole.', 'Whole.'],
  ['Whole.\n', 'Whole.', 'Whole.\n'],
  ['<!-- A comment -->\nWhole.', 'Whole.', '<!-- A comment -->\nWhole.'],
  ['Whole.', 'Of another turn.', 'Whole.'],
  ['Whole.', '', 'Whole.'],
  ['Whole.', undefined, 'Whole.'],
])('what Gemini CLI streams as %j and records as %j is the answer %j', (content, recorded, answer) => {
  const parser = createGeminiParser(() => recorded);
  parser.event({ type: 'message', role: 'assistant', content });
  expect(parser.event({ type: 'result', status: 'success' }).at(-1)).toEqual({ type: 'verdict', ok: true, answer });
});
