import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { readRecord } from '../../src/records/store.js';
import { pageOf } from '../../src/tools/results/parts.js';
import { diffOf } from '../../src/workflows/history/diff-text.js';
import { receiptPaths } from '../../src/workspaces/apply/receipt.js';
import { createPatchBench } from './patch-bench.js';

test('the pages of a diff of many blocks, and `show`, give its redacted whole, and a report its later files', async () => {
  const { makePatch, apply, cli, env, stateDir } = await createPatchBench();
  const runId = await makePatch((folder) => {
    writeFileSync(join(folder, 'big.txt'), `😀 "ghp_${'a1B2'.repeat(9)}" ${'word '.repeat(20)}\n`.repeat(11_000));
    writeFileSync(join(folder, 'last.txt'), 'the end\n');
  });
  const [hub, record] = [createHub(env), readRecord(stateDir, runId)];
  let paged = '';
  for (let offset: any = 0; offset !== undefined;) {
    const page = await pageOf(hub, record, 'diff', offset, 300_000);
    [paged, offset] = [paged + page.text, page.nextOffset];
  }
  const shown = JSON.parse((await cli(['show', runId, '--part', 'diff', '--json'])).stdout);
  const { text } = await diffOf(hub, record);
  expect([text.length < paged.length, /too long to show.*\ndiff --git a\/last[^]*the end/.test(text)]).toEqual([
    true,
    true,
  ]);

  await apply(runId);
  const whole = hub.redact(readFileSync(receiptPaths(stateDir, runId).diff, 'utf8'));
  expect([paged === whole, shown.text === whole, whole.includes('ghp_')]).toEqual([true, true, false]);
  expect(shown.warnings).toEqual([expect.stringContaining('looked like a secret')]);
});
