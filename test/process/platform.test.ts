import { execFile } from 'node:child_process';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { powerShellPlatform } from '../../src/process/platform/powershell.js';
import { psPlatform } from '../../src/process/platform/ps.js';

vi.mock('node:child_process', () => ({ execFile: vi.fn() }));

const answer = (error, stdout = '') =>
  vi.mocked(execFile).mockImplementation((_command, _args, _options, done) => void setImmediate(done, error, stdout));

afterEach(() => vi.mocked(execFile).mockReset());

describe('ps', () => {
  test('gives each process with its group, its start time and its variables', async () => {
    answer(
      null,
      '  12     1    12 Ss   Tue Mar  3 09:05:01 2026 sh -c x A=1\n 13 12 12 Z+ Tue Mar 10 09:05:02 2026 (x)\n',
    );
    const listing = await psPlatform.list();
    expect(listing).toMatchObject([
      { pid: 12, parent: 1, leader: 12, started: 'Tue Mar  3 09:05:01 2026', ended: false },
      { pid: 13, parent: 12, ended: true },
    ]);
    expect(listing[0].environment()).toContain('A=1');
  });
});

describe('PowerShell', () => {
  test('gives each process that has a start time', async () => {
    answer(null, '0 0 \r\n40 4 639000000000000001\r\n');
    expect(await powerShellPlatform.list()).toMatchObject([{ pid: 40, parent: 4, started: '639000000000000001' }]);
  });

  test.for([
    ['639000000000000001', true],
    ['639000036000000001', true],
    ['639000000000000002', false],
    ['Tue Mar  3 09:05:01 2026', false],
  ])('a start time stored as %s is the listed one, in some time zone: %s', ([stored, isSame]) => {
    expect(powerShellPlatform.isSameStart('639000000000000001', stored)).toBe(isSame);
  });
});

test.for([
  ['ps', psPlatform],
  ['PowerShell', powerShellPlatform],
])('when %s fails or cannot start, there is no listing', async ([, platform]) => {
  answer(new Error('exit code 1'));
  expect(await platform.list()).toBeUndefined();
  vi.mocked(execFile).mockImplementation(() => {
    throw new Error('ENOMEM');
  });
  expect(await platform.list(1)).toBeUndefined();
});
