import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { commitAll, inspect, type Cite } from './inspect.js';

describe('the citation check', () => {
  it('checks the reviewed version of a file, however the reviewer writes its path', async () => {
    const bench = await createWorkbench();
    bench.write('src/pay.js', 'checkLogin();\ncharge(card);\n');
    bench.write('src/gone.js', 'export const gone = 1;\n');
    bench.write('src/before.js', 'export const renamed = 1;\n');
    bench.write('src/same.js', '\ufeffconst first = 1;\r\nconst second = 2;\r\n');
    commitAll(bench);
    bench.write('src/pay.js', 'charge(card);\nsendReceipt();\n');
    rmSync(join(bench.repo, 'src/gone.js'));
    bench.git('mv', 'src/before.js', 'src/after.js');
    const spellings = [
      './src/pay.js',
      'b/src/pay.js',
      'src\\pay.js',
      '`src/pay.js:2`',
      'pay.js',
      join(bench.repo, 'src/pay.js'),
    ];
    const cases: [Cite, string][] = [
      ...spellings.map((file): [Cite, string] => [[file, 2, 'sendReceipt()'], 'verified src/pay.js:2']),
      [['src/pay.js', 9, 'sendReceipt()'], 'moved src/pay.js:2'],
      [['src/pay.js', 1, 'checkLogin();'], 'verified src/pay.js:1 deleted'],
      [['src/gone.js', 5, 'const gone = 1'], 'moved src/gone.js:1 deleted'],
      [['src/before.js', 1, 'const renamed'], 'verified src/after.js:1'],
      [['src/same.js', 1, 'const first = 1;\nconst second = 2;'], 'verified src/same.js:1'],
      [['src/pay.js', null, ''], 'verified src/pay.js:null'],
      [['src/pay.js', 1, ''], 'not_found src/pay.js:1'],
      [['src/pay.js', 1, 'refund(card);'], 'not_found src/pay.js:1'],
      [['src/invented.js', 1, 'charge(card);'], 'not_found src/invented.js:1'],
      [['src', null, ''], 'not_found src:null'],
      [['', null, ''], 'not_found :null'],
    ];
    const { places, checked } = await inspect(
      bench,
      {},
      cases.map(([cite]) => cite),
    );
    expect(places).toEqual(cases.map(([, place]) => place));
    expect(checked[spellings.length]).toMatchObject({
      citedLine: 9,
      code: { firstLine: 1, lines: ['charge(card);', 'sendReceipt();'], cited: { first: 2, last: 2 } },
    });
  });

  it.skipIf(lacks('symlinks'))('reads no file outside the repository, and no file of secrets', async () => {
    const bench = await createWorkbench();
    const text = 'marker = private-value\n';
    const file = bench.write(join(bench.outside, 'notes.txt'), text);
    bench.write('.env', text);
    commitAll(bench);
    symlinkSync(file, join(bench.repo, 'link'));
    symlinkSync(bench.outside, join(bench.repo, 'folder'));
    bench.write('.git/notes.txt', text);
    bench.write('control.txt', text);
    const names = [file, '../outside/notes.txt', 'link', 'folder/notes.txt', '.git/notes.txt', 'x\nHEAD:.env', 'a\0'];
    const { checked } = await inspect(
      bench,
      {},
      ['control.txt', '.env', '.env\r', ...names].map((name) => [name, 1, 'marker =']),
    );
    const [control, ...others] = checked;
    expect(control.code?.lines).toEqual(['marker = private-value']);
    expect(JSON.stringify(others)).not.toContain('private-value');
    expect(others[0]).toMatchObject({ file: '.env', citation: 'verified', line: null, quote: '' });
    expect(others.slice(2).map(({ citation }) => citation)).toEqual(names.map(() => 'not_found'));
  });

  it('matches a redacted quote, and counts lines rightly below a redacted key', async () => {
    const bench = await createWorkbench();
    const key = ['-----BEGIN PRIVATE KEY-----', 'QUJD'.repeat(16), 'c2hvcnQ=', '-----END PRIVATE KEY-----'].join('\n');
    bench.write('k.js', `const pem = \`${key}\`;\nconnect('sk-${'a1'.repeat(20)}');\n`);
    const { places, checked, diff } = await inspect(bench, {}, [['k.js', 5, "connect('[REDACTED]');"]]);
    expect(places).toEqual(['verified k.js:5']);
    expect(diff + JSON.stringify(checked)).not.toMatch(/QUJD|c2hvcnQ|a1a1/);
    expect(diff.match(/^\+(?!\+)/gm)).toHaveLength(5);
  });
});
