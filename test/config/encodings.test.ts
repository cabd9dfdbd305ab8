import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeText } from '../../src/common/text.js';
import { FAKE_CODEX } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';

const utf16 = (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le');

test('text is UTF-8, with or without a byte order mark', () => {
  expect(decodeText(Buffer.from('\ufeffé 漢'))).toBe('é 漢');
  const others = [utf16('a'), utf16('a').swap16(), utf16('a').subarray(2), Buffer.from('é', 'latin1')];
  for (const bytes of others) expect(() => decodeText(bytes)).toThrow('not saved as UTF-8');
});

test('a piped prompt in UTF-16 is refused before any run', async () => {
  const bench = await createWorkbench();
  const input: any = utf16('Explain this');
  const { stdout } = await bench.cli(['run', 'codex', '--json'], { input, env: { AGENT_CODEX_BIN: FAKE_CODEX } });
  expect(JSON.parse(stdout).error).toMatchObject({
    code: 'invalid_argument',
    message: expect.stringContaining('UTF-8'),
  });
});

test.for([
  ['../hub.env', (file) => ['config', `--env-file=${file}`]],
  ['../home/.codex/config.toml', (file) => ['setup', 'codex', '--root', `${file}/..`]],
] as const)('%s in UTF-16 is refused as such, and left alone', async ([path, args]) => {
  const bench = await createWorkbench();
  const file = bench.write(path, utf16('a="b"\n'));
  const { stderr, exitCode } = await bench.cli(args(file));
  expect([exitCode === 0, stderr]).toEqual([false, expect.stringContaining('not saved as UTF-8')]);
  expect(readFileSync(file)).toEqual(utf16('a="b"\n'));
});
