import { mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { queueForRefresh, type RefreshRequest } from '../../src/policy/refresh-queue.js';
import { lacks } from '../support/capabilities.js';
import { eventually } from '../support/fake.js';

/** Several of the queue's polls. */
const SETTLE_MS = 300;

function createQueue(dueInMs: number) {
  const stateDir = mkdtempSync(join(tmpdir(), 'hub-queue-'));
  const login = { dueInMs, file: join(stateDir, 'auth.json') };
  writeFileSync(login.file, '{}');
  /** The function that ends its turn, for each process that was let in. */
  const started: (() => void)[] = [];
  const waiting: Promise<unknown>[] = [];
  onTestFinished(async () => {
    login.dueInMs = Infinity;
    await Promise.allSettled(waiting);
    for (const endTurn of started) endTurn();
    rmSync(stateDir, { recursive: true });
  });
  const enter = (more: Partial<RefreshRequest> = {}) => {
    const request = { stateDir, file: login.file, isDueWithin: (ms) => login.dueInMs <= ms, ...more };
    waiting.push(queueForRefresh(request).then((endTurn) => started.push(endTurn)));
    return waiting.at(-1);
  };
  const expectStarted = async (count: number) => {
    await eventually(() => started.length, 10_000).toBe(count);
    await sleep(SETTLE_MS);
    expect(started).toHaveLength(count);
  };
  return { stateDir, login, started, enter, expectStarted };
}

test('a fresh login makes nobody wait, and takes no lock', async () => {
  const { enter, stateDir } = createQueue(60_000);
  await Promise.all([enter(), enter()]);
  expect(readdirSync(stateDir)).toEqual(['auth.json']);
});

test.for([-1000, 5000])('a login that is due in %i ms lets one start, and the rest once it is saved', async (ms) => {
  const { enter, login, expectStarted } = createQueue(ms);
  for (let count = 0; count < 3; count++) void enter();
  await expectStarted(1);
  login.dueInMs = Infinity;
  await expectStarted(3);
});

test('a dead login lets all start after two have refreshed nothing', async () => {
  const { enter, started, expectStarted } = createQueue(-1000);
  for (let count = 0; count < 5; count++) void enter();
  await expectStarted(1);
  started[0]();
  await expectStarted(2);
  started[1]();
  await expectStarted(5);
});

test('a cancel ends the wait', async () => {
  const { enter } = createQueue(-1000);
  await enter();
  await expect(enter({ signal: AbortSignal.timeout(50) })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test.skipIf(lacks('symlinks'))('a link to the login shares its queue, and another login does not', async () => {
  const { enter, login, stateDir, expectStarted } = createQueue(-1000);
  symlinkSync(login.file, join(stateDir, 'link.json'));
  await enter();
  void enter({ file: join(stateDir, 'link.json') });
  await expectStarted(1);
  await enter({ file: join(stateDir, 'other.json') });
});

test('a state folder that cannot hold the lock stops nobody', async () => {
  const { enter, login, expectStarted } = createQueue(-1000);
  for (let count = 0; count < 2; count++) void enter({ stateDir: login.file });
  await expectStarted(2);
});
