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
  ['<thought>why</thought>\nanswer', 'answer', 'why'],
  ['<|channel>thought\nwhy<channel|>answer', 'answer', 'why'],
  ['<|channel>thought\n<channel|>answer', 'answer', ''],
  ['why\n<channel|>answer', 'answer', 'why'],
  ['<|channel>thought\nstill going', '', 'still going'],
  ['<think>it says </thought> here</think>answer', 'answer', 'it says </thought> here'],
  ['[THINK]a[/THINK]◁think▷b◁/think▷<seed:think>c</seed:think><reasoning>d</reasoning>x', 'x', 'a\n\nb\n\nc\n\nd'],
  ['<|channel|>analysis<|message|>why<|end|><|start|>assistant<|channel|>final<|message|>x<|return|>', 'x', 'why'],
  ['<|START_THINKING|>why<|END_THINKING|><|START_RESPONSE|>answer<|END_RESPONSE|>', 'answer', 'why'],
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
  'Gemma ends with `<channel|>` there.',
  'Wrap it in <thought>tags</thought> like this.',
  'The answer.<|end|>',
])('leaves the quoted tags in %j', (reply) => {
  expect(splitThinking(reply)).toEqual({ text: reply, thinking: '' });
});
