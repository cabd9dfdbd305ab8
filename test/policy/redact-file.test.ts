import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { redactedBlocks } from '../../src/policy/redact-file.js';
import { createRedactor } from '../../src/policy/redact.js';

const redact = createRedactor({});
const noise = (seed) => createHash('sha384').update(String(seed)).digest('base64');
const repeat = (count, piece) => Array.from({ length: count }, (_, index) => piece(index)).join('');
const key = (lines) =>
  `+-----BEGIN PRIVATE KEY-----\n${repeat(lines, (line) => `+${noise(line)}\n`)}+-----END PRIVATE KEY-----\n`;

test.each([
  ['one key after the other', repeat(400, () => key(26))],
  ['a key that is longer than a block', `${key(8000)}${'+code\n'.repeat(200_000)}`],
  ['tokens in one endless line', repeat(15_000, (index) => `é😀 ghp_${noise(index).replace(/\W/g, 'x')} `)],
])('the blocks of %s join to the redacted whole', async (_, text) => {
  const folder = mkdtempSync(join(tmpdir(), 'blocks-'));
  writeFileSync(join(folder, 'patch'), text);
  const file = await open(join(folder, 'patch'));
  onTestFinished(() => file.close().finally(() => rmSync(folder, { recursive: true })));
  const read = async (fromByte?) => {
    const blocks = [];
    for await (const block of redactedBlocks(file, redact, fromByte)) blocks.push(block);
    return blocks;
  };
  const textOf = (blocks) => blocks.map((block) => block.text).join('');

  const [blocks, whole] = [await read(), redact(text)];
  expect(blocks.length).toBeGreaterThan(1);
  expect(textOf(blocks) === whole).toBe(true);
  expect(textOf(await read(blocks[1].startByte)) === textOf(blocks.slice(1))).toBe(true);
  expect(
    repeat(Math.ceil(text.length / 100_003), (n) => redact(text.substr(n * 100_003, 100_003))) === whole,
    'control',
  ).toBe(false);
});
