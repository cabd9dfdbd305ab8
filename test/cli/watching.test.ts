import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { diffPainter } from '../../src/cli/render/diff.js';
import { renderMarkdown } from '../../src/cli/render/markdown.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, eventually, fakePrompt } from '../support/fake.js';
import { onTerminal } from './on-terminal.js';

test('a workflow is watched and followed by member, in a pipe too', async () => {
  const { cli, gate } = await createFakeBench();
  const { steps, reached, open } = gate();
  const prompt = fakePrompt({ narrate: 'Looking\u001b[2J' }, ...steps, { answer: 'Both agree.' });
  const watch = cli(['runs', '--watch']);
  let watched = '';
  watch.stdout.on('data', (chunk) => (watched += chunk));
  const { stdout: runId } = await cli(['compare', prompt, '--agents', 'codex:a,codex:b', '--background']);
  await reached();
  await eventually(() => /compare +running[^]*codex:a +running[^]*codex:b +running/.test(watched)).toBe(true);

  const following = cli(['show', 'last', '--follow']);
  open();
  const { stdout, stderr } = await following;
  expect(stdout).toBe((await cli(['show', runId])).stdout);
  const ofA = [...stderr.matchAll(/^ *\d+:\d\d {2}codex:a +(.*)$/gm)].map(([, text]) => text);
  expect(ofA).toEqual(['started', 'said Looking', 'answered']);
  expect((await cli(['show', 'last', '--follow', '--json'])).stderr).toBe('');
  await eventually(() => /compare +succeeded/.test(watched)).toBe(true);
  expect((await cli(['runs'])).stdout).toMatch(/2 of 2 answered +codex:a, codex:b/);
});

test.skipIf(lacks('terminal'))('a terminal gets rendered Markdown and diffs, and a list that fits', async () => {
  const bench = await createFakeBench();
  const answer = '# Title\n\nIt is **bold** &#x202e;&#27;[2J\u001b]0;title\u0007and `code`.';
  const prompt = fakePrompt({ shell: "printf -- '++ x\\033\\n' > b.txt" }, { answer });
  const { stdout: piped } = await bench.cli(['run', 'codex:long-model', prompt, '--write', '--worktree']);
  expect(piped).toBe(answer.replace('\u001b]0;title\u0007', ''));

  const shown = await onTerminal(bench, ['show', 'last']);
  expect(shown).toContain('\u001b[1mbold');
  expect(shown).toMatch(/apply [\da-f]{8}\b/);
  const colourless = await onTerminal(bench, ['show', 'last'], { env: { NO_COLOR: '1' } });
  expect(colourless).toMatch(/^# Title\n\nIt is bold .*and `code`\./);
  expect(colourless.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(await onTerminal(bench, ['show', 'last', '--part', 'diff'])).toContain('\u001b[32m+++ x‹U+001B›');

  const list = stripVTControlCharacters(await onTerminal(bench, ['runs']));
  expect(list).toMatch(/1 file changed, patch waiting\n +codex:long-model/);
  expect(Math.max(...list.split('\n').map((line) => stringWidth(line)))).toBe(80);
});

test('Markdown wraps inside lists and quotes, and hides nothing', () => {
  const render = (text: string) => renderMarkdown(text, 24).split('\n');
  expect(render('9. one two three four five six\n   - in\n\n> one two three four five six')).toEqual([
    '9. one two three four',
    '   five six',
    '   • in',
    '',
    '│ one two three four',
    '│ five six',
  ]);
  expect(render('[a](http://b) __init__\n<i>\n\n[c]: d')).toEqual(['a (http://b) __init__', '<i>', '', '[c]: d']);
  expect(render(`| A | B |\n|-|-|\n| ${'a'.repeat(15)} | ${'b'.repeat(15)} |`)).toEqual([
    `A: ${'a'.repeat(15)}`,
    `B: ${'b'.repeat(15)}`,
  ]);
  const deep = `${'>'.repeat(200)} kept`;
  expect(render(deep)).toEqual([deep]);
});

test('a diff keeps its text wherever it is cut into pieces', () => {
  const paint = diffPainter();
  expect(['diff --git a b\n@@ -1 +1 @@\n-o', 'ld\n', '+new\n'].map((piece) => paint(piece)).join('')).toBe(
    'diff --git a b\n@@ -1 +1 @@\n-old\n+new\n',
  );
});
