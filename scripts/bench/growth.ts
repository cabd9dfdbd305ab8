import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonObject } from '../../src/common/json.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import { createRedactor } from '../../src/policy/redact.js';
import { newRunId, readRecord, runFile, runFolder } from '../../src/records/store.js';
import { FAKE_CODEX, fakePrompt } from '../support/fake-cli.js';
import { memoryMegabytes } from '../support/processes.js';
import type { Stage } from '../support/stage.js';
import { INSTANT_CODEX, interleave, limitRow, LINEAR, ratioRow, succeed, timed, withHub, type Row } from './measure.js';

const INSTANT = { AGENT_CODEX_BIN: INSTANT_CODEX, AGENT_ALLOW_WRITE: 'true' };

export async function stream(stage: Stage): Promise<Row[]> {
  const peaks: number[] = [];
  const flood = (megabytes: number) => (): Promise<number> =>
    withHub(stage, { AGENT_CODEX_BIN: FAKE_CODEX, AGENT_SANDBOX: 'off' }, async (hub) => {
      const prompt = fakePrompt({ flood: { lines: megabytes * 10, lineBytes: 100_000 } }, { answer: 'Kept.' });
      const elapsed = await timed(async () => {
        const { finalMessage } = await succeed(hub, 'codex_run', { cwd: stage.repo, prompt });
        if (finalMessage !== 'Kept.') throw new Error('The answer was lost.');
      });
      peaks.push(memoryMegabytes(hub.pid, 'VmHWM'));
      return elapsed;
    });
  const { small, large } = await interleave(3, { small: flood(50), large: flood(500) });
  return [
    limitRow('A 500 MB stream, answer kept: peak memory', Math.max(...peaks), 130, 'MB'),
    ratioRow('A 500 MB stream, over 50 MB', large, small, LINEAR),
  ];
}

export function concurrency(stage: Stage): Promise<Row[]> {
  return withHub(stage, { ...INSTANT, AGENT_MAX_CONCURRENCY: '30' }, async (hub) => {
    const atOnce = (length: number) => (): Promise<number> =>
      timed(() =>
        Promise.all(Array.from({ length }, () => succeed(hub, 'codex_run', { cwd: stage.repo, prompt: 'hi' }))),
      );
    const { few, many } = await interleave(9, { few: atOnce(3), many: atOnce(30) });
    return [ratioRow('30 runs at once, over 3', many, few, LINEAR)];
  });
}

export async function records(stage: Stage): Promise<Row[]> {
  const { runId } = await withHub(stage, INSTANT, (hub) =>
    succeed(hub, 'codex_run', { cwd: stage.repo, prompt: 'hi' }),
  );
  const template = readRecord(stage.stateDir, String(runId));
  const listWith = async (more: number): Promise<{ own: number; foreign: number }> => {
    for (let count = 0; count < more; count++) {
      const id = newRunId();
      mkdirSync(runFolder(stage.stateDir, id));
      writeFileSync(runFile(stage.stateDir, id, 'record'), JSON.stringify({ ...template, runId: id }));
    }
    return withHub(stage, {}, (own) =>
      withHub(stage, { AGENT_ALLOWED_ROOTS: stage.home }, (foreign) =>
        interleave(9, {
          own: () => timed(() => succeed(own, 'agent_result', {})),
          foreign: () => timed(() => succeed(foreign, 'agent_result', {})),
        }),
      ),
    );
  };
  const few = await listWith(999);
  const many = await listWith(9000);
  return [
    ratioRow('Listing with 10,000 records, over 1,000', many.own, few.own, LINEAR),
    ratioRow('The same when all belong to other projects', many.foreign, few.foreign, LINEAR),
  ];
}

export async function repository(stage: Stage): Promise<Row[]> {
  stage.model.play([{ text: '{"verdict":"approve","summary":"Scripted.","findings":[]}' }]);
  const write = { cwd: stage.repo, prompt: 'hi', mode: 'workspace_write' };
  const measureAt = async (from: number, to: number): Promise<Record<'worktree' | 'changes' | 'review', number>> => {
    for (let index = from; index < to; index++) {
      mkdirSync(join(stage.repo, `d${Math.floor(index / 100)}`), { recursive: true });
      writeFileSync(join(stage.repo, `d${Math.floor(index / 100)}`, `f${index}.txt`), `file ${index}\n`);
    }
    // Git re-reads every file that is as new as its index.
    await sleep(1100);
    stage.git('add', '.');
    stage.git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Add files');
    stage.git('repack', '-adq');
    writeFileSync(join(stage.repo, 'd0/f0.txt'), `changed ${to}\n`);
    return withHub(stage, INSTANT, (fake) =>
      withHub(stage, {}, (real) =>
        interleave(1, {
          async worktree() {
            let result: JsonObject = {};
            const elapsed = await timed(
              async () => (result = await succeed(fake, 'codex_run', { ...write, isolation: 'worktree' })),
            );
            await succeed(fake, 'agent_apply', { run_id: result.runId, action: 'discard' });
            return elapsed;
          },
          changes: () => timed(() => succeed(fake, 'codex_run', write)),
          review: () => timed(() => succeed(real, 'agent_review', { cwd: stage.repo, agents: ['codex'] })),
        }),
      ),
    );
  };
  const small = await measureAt(0, 10_000);
  const large = await measureAt(10_000, 100_000);
  return [
    ratioRow('A worktree run on 100,000 files, over 10,000', large.worktree, small.worktree, LINEAR),
    ratioRow('An in-place write run on the same', large.changes, small.changes, LINEAR),
    ratioRow('A review on the same', large.review, small.review, LINEAR),
  ];
}

export async function redactor(): Promise<Row[]> {
  const redact = createRedactor({ SOME_API_KEY: 'a-configured-key' });
  const unit = `${readFileSync(join(PACKAGE_ROOT, 'src/policy/secret-rules.ts'), 'utf8')}\nDB_PASSWORD=made-up-1\n`;
  const through = (bytes: number): (() => Promise<number>) => {
    const text = unit.repeat(bytes / unit.length);
    return () => timed(() => redact(text));
  };
  const { small, large } = await interleave(5, { small: through(1e6), large: through(1e7) });
  return [ratioRow('10 MB through the redactor, over 1 MB', large, small, LINEAR)];
}
