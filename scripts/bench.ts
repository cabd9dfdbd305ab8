// `npm run bench` measures everything and rewrites the table in docs/performance.md. Name suites to print only those.
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus, type } from 'node:os';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/package.js';
import { copies } from './bench/copies.js';
import { cleanup, outages } from './bench/endings.js';
import { concurrency, records, redactor, repository, stream } from './bench/growth.js';
import type { Row, Suite } from './bench/measure.js';
import { queue } from './bench/queue.js';
import { results } from './bench/results.js';
import { startup } from './bench/startup.js';
import { codex, comparison, opencode, overhead } from './bench/turns.js';
import { workflows } from './bench/workflows.js';
import { markdownTable, replaceSection } from './docs/markdown.js';
import { prepare } from './support/prepare.js';
import { createStage } from './support/stage.js';

const SUITES: Record<string, Suite> = {
  startup,
  codex,
  opencode,
  overhead,
  comparison,
  results,
  workflows,
  stream,
  concurrency,
  queue,
  records,
  repository,
  copies,
  redactor,
  outages,
  cleanup,
};

const named = process.argv.slice(2);
if (process.platform !== 'linux') throw new Error('The benchmark reads /proc, so it needs Linux.');
await prepare();

const rows: Row[] = [];
for (const name of named.length > 0 ? named : Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`There is no suite "${name}". Choose from: ${Object.keys(SUITES).join(', ')}.`);
  const stage = await createStage();
  for (const row of await suite(stage).finally(stage.close)) {
    console.log(cellsOf(row).join(' | '));
    rows.push(row);
  }
}

if (named.length === 0) {
  const machine = `${type()}, ${cpus().length} cores of ${cpus()[0]?.model ?? 'an unknown CPU'}, Node ${process.version}`;
  const table = markdownTable(['Measure', 'Result', 'At most', 'Met'], rows.map(cellsOf));
  const file = join(PACKAGE_ROOT, 'docs/performance.md');
  writeFileSync(file, replaceSection(readFileSync(file, 'utf8'), 'bench', `Measured on ${machine}.\n\n${table}`));
}

function cellsOf({ measure, result, target, met }: Row): string[] {
  return target === undefined ? [measure, result, '', ''] : [measure, result, target, met ? 'yes' : '**no**'];
}
