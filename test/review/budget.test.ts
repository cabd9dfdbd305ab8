import { describe, expect, it } from 'vitest';
import { DIFF_BUDGET_CHARS } from '../../src/workflows/review/change/budget.js';
import { holdsSecrets } from '../../src/common/secret-files.js';
import { createWorkbench } from '../support/workbench.js';
import { commitAll, inspect } from './inspect.js';

const lines = (count: number, word: string) => Array.from({ length: count }, (_, n) => `${word} = ${n};\n`).join('');

describe('the diff budget', () => {
  it('gives source before generated files, cuts at a line, and lists the rest', async () => {
    const bench = await createWorkbench();
    bench.write('dist/a.js', 'generated\n');
    bench.write('package-lock.json', lines(9000, 'locked'));
    bench.write('z/small.js', 'small source\n');
    bench.write('logo.png', Buffer.from([137, 80, 0, 1, 10]));
    bench.write('huge.js', 'x'.repeat(4_000_001));
    const roomy = await inspect(bench);
    expect(roomy.diff).toMatch(/\+small source[^]*\+generated/);
    expect(roomy.leftOut).toEqual([
      { file: 'logo.png', reason: 'binary' },
      { file: 'huge.js', reason: 'over_budget' },
      { file: 'package-lock.json', reason: 'over_budget' },
    ]);

    bench.write('big.js', lines(9000, 'source'));
    const { diff, leftOut } = await inspect(bench);
    expect(diff.length).toBeLessThanOrEqual(DIFF_BUDGET_CHARS);
    expect(diff.length).toBeGreaterThan(DIFF_BUDGET_CHARS - 100);
    expect(diff).toMatch(/\+source = \d+;\ndiff --git a\/z\/small.js/);
    expect(leftOut).toContainEqual({ file: 'big.js', reason: 'cut_short' });
    expect(leftOut).toContainEqual({ file: 'dist/a.js', reason: 'over_budget' });
  });

  it('accounts for every one of thousands of files', async () => {
    const bench = await createWorkbench();
    for (let n = 0; n < 2000; n++) bench.write(`many/${n}.js`, `value = ${n}\n`);
    const { diff, leftOut } = await inspect(bench);
    expect(diff.length).toBeLessThanOrEqual(DIFF_BUDGET_CHARS);
    expect(diff.match(/^diff --git/gm)!.length + leftOut.length).toBe(2000);
  });

  it('names files of secrets, also under a new name, and redacts secrets in other files', async () => {
    const bench = await createWorkbench();
    bench.write('old/.env', 'HOST=renamed-private-host\n');
    commitAll(bench);
    bench.git('mv', 'old/.env', 'settings.txt');
    bench.write('.env.local', 'HOST=private-host\n');
    bench.write('.env.example', 'HOST=example-host\n');
    bench.write('client.js', `const key = 'sk-${'a1'.repeat(20)}';\n`);
    const { diff, leftOut } = await inspect(bench);
    expect(leftOut).toEqual([
      { file: '.env.local', reason: 'secret' },
      { file: 'settings.txt', reason: 'secret' },
    ]);
    expect(diff).not.toMatch(/private-host|a1a1/);
    expect(diff).toContain('+HOST=example-host');
    expect(diff).toContain("+const key = '[REDACTED]';");
  });

  it('knows files of secrets by name', () => {
    const secret = [
      '.env',
      'a/.ENV.Production',
      'prod.env',
      '.envrc',
      'tls/a.pem',
      'id_rsa',
      '.npmrc',
      '.aws/credentials',
    ];
    const open = ['.env.sample', 'src/env.ts', 'src/secrets.ts', 'id_rsa.pub', 'keys.js', 'environment.json'];
    expect([...secret, ...open].filter(holdsSecrets)).toEqual(secret);
  });
});
