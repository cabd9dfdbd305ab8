import { expect, test } from 'vitest';
import { splitThinking } from '../../src/providers/thinking.js';

test.each([
  ['<think>why</think>\n\nanswer', 'answer', 'why'],
  [' <THINK>a</THINK><thinking>b</thinking>answer', 'answer', 'a\n\nb'],
  ['draft {"verdict":"stop"}</think>{"verdict":"proceed"}', '{"verdict":"proceed"}', 'draft {"verdict":"stop"}'],
  ['a 5" disk?\n</think>\nanswer', 'answer', 'a 5" disk?'],
  ['it needs a ``` fence\n</think>\n\nanswer', 'answer', 'it needs a ``` fence'],
  ['<think>still going', '', 'still going'],
  ['<think>why</think>Strip `</think>` first.', 'Strip `</think>` first.', 'why'],
])('takes the thinking out of %j', (reply, text, thinking) => {
  expect(splitThinking(reply)).toEqual({ text, thinking });
});

test.each([
  '{"summary":"Strip <think>x</think> first"}',
  '{"summary":"A lone </think>Tag"}',
  '```json\n{"summary":"A lone </think>Tag"}\n```',
  'Look for `</think>` in the reply.',
  'Look for </think> in the reply.',
  "text.split('</think>')",
  'Models write <think>this</think> first.',
  'Example:\n```\n</think>\n```\nDone.',
])('leaves the quoted tags in %j', (reply) => {
  expect(splitThinking(reply)).toEqual({ text: reply, thinking: '' });
});
