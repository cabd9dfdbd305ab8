// What Windows needs to start and find a CLI is plain Node, so it is tested everywhere.
import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CANNOT_START, underKeeper } from '../../src/process/keeper.js';
import { membersByLifetime } from '../../src/process/members-by-lifetime.js';
import { lookUp, mayExist } from '../../src/process/process-table.js';
import { readRootLifetime } from '../../src/process/root-lifetime.js';
import { startOrphaned } from '../../src/process/start-entry.js';
import { tempDirectoryOf } from '../../src/process/temp-path.js';

vi.hoisted(() => (process.env.LOCAL_AGENT_HUB_DURATIONS = JSON.stringify({ orphanGrace: 2000 })));

function createRun() {
  const marker = randomUUID();
  const folder = tempDirectoryOf(marker);
  mkdirSync(folder);
  onTestFinished(() => rmSync(folder, { recursive: true, maxRetries: 5 }));
  const keep = (command: string, args: string[]) => underKeeper({ command, args, cwd: folder, env: {} }, marker);
  return { marker, folder, keep };
}

const start = ({ command, args, cwd }, input = '') => execa(command, args, { cwd, input, reject: false });

describe('the keeper', () => {
  test("passes on the CLI's arguments, folder, streams and exit code, and notes when it ran", async () => {
    const { folder, keep, marker } = createRun();
    const words = ['--version', '', 'a "b" %PATH% & 漢字', 'C:\\ends in\\'];
    const cli = `const input = require('node:fs').readFileSync(0, 'utf8');
      console.log(JSON.stringify({ pid: process.pid, words: process.argv.slice(1), cwd: process.cwd(), input }));
      console.error('logged');
      process.exitCode = 3;`;
    const result = await start(keep(process.execPath, ['-e', cli, '--', ...words]), 'prompt');
    const { pid, ...seen } = JSON.parse(result.stdout);
    expect(seen).toEqual({ words, cwd: folder, input: 'prompt' });
    expect(result).toMatchObject({ exitCode: 3, stderr: 'logged' });
    const lifetime = readRootLifetime(marker);
    expect(lifetime).toMatchObject({ pid, owner: process.pid });
    expect(lifetime.until).toBeGreaterThan(lifetime.from);
  });

  test('says why a CLI cannot start', async () => {
    const { folder, keep, marker } = createRun();
    const result = await start(keep(join(folder, 'missing'), []));
    expect(result).toMatchObject({ exitCode: CANNOT_START, stderr: expect.stringContaining('ENOENT') });
    expect(readRootLifetime(marker)).toBeUndefined();
  });

  test('lets a CLI finish a short task after its hub has died, and then ends it', async () => {
    const { keep } = createRun();
    const hub = execa(process.execPath, ['-e', 'process.stdin.resume()']);
    const cli = `console.log(process.pid);
      process.stdin.resume().on('end', () => setTimeout(() => console.log('saved'), 500));
      setTimeout(() => console.log('never ended'), 60_000);`;
    const { command, args } = keep(process.execPath, ['-e', cli]);
    const keeper = execa(
      command,
      args.map((word) => word.replace(`"owner":${process.pid}`, `"owner":${hub.pid}`)),
      { reject: false, lines: true },
    );
    await new Promise((started) => keeper.stdout.once('data', started));
    hub.stdin.end();
    await hub;
    keeper.stdin.end();
    const [pid, ...lines] = (await keeper).stdout;
    expect(lines).toEqual(['saved']);
    expect(mayExist(Number(pid))).toBe(false);
  });
});

test('an orphaned program keeps its streams, and is no descendant of this process', async () => {
  const script = join(createRun().folder, 'echo.cjs');
  writeFileSync(script, 'console.log(process.pid); process.stdin.pipe(process.stdout);');
  const { stdin, stdout } = startOrphaned(script, { stdio: ['pipe', 'pipe', 'ignore'] });
  const pid = Number(await new Promise((started) => stdout.once('data', started)));
  const echoed = text(stdout);
  const grandparent = async () => (await lookUp((await lookUp(pid))[0].parent))[0]?.parent;
  await expect.poll(grandparent, { timeout: 60_000 }).not.toBe(process.pid);
  expect((await lookUp(pid))[0].parent).not.toBe(process.pid);
  stdin.end('later');
  expect(await echoed).toBe('later');
});

describe('a CLI that had pid 8 from second 10 to second 20', () => {
  const entry = ([pid, parent, second]: number[]) => ({ pid, parent, startedAt: second * 1000 }) as any;

  test.for<[string, number[][], number[]]>([
    ['is found while it runs', [[8, 4, 10]], [8]],
    ['leaves a child that is found after its end', [[12, 8, 15]], [12]],
    ['is not the parent of a process that is older', [[12, 8, 9]], []],
    ['is not the parent of a process that began well after its end', [[12, 8, 22]], []],
    [
      "is not the next holder of its pid, nor the parent of that one's child",
      [
        [8, 4, 20.2],
        [12, 8, 15],
        [16, 8, 20.3],
      ],
      [12],
    ],
  ])('%s', ([, listing, members]) => {
    const found = membersByLifetime(listing.map(entry), [{ pid: 8, from: 10_000, until: 20_000 }]);
    expect(found.map(({ pid }) => pid)).toEqual(members);
  });
});
