// The hub's own time in a solve and a review. The members and the check are shell scripts that take milliseconds.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writePrivateFile } from '../../src/common/files.js';
import { asArray, asObject, type JsonObject } from '../../src/common/json.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import type { HubClient } from '../support/hub-client.js';
import type { Stage } from '../support/stage.js';
import { interleave, limitRow, LINEAR, ratioRow, succeed, timed, withHub, type Row } from './measure.js';

const INSTANT_MEMBER = join(PACKAGE_ROOT, 'fixtures/fake-clis/instant-member.sh');
const MEMBERS = ['codex:model-1', 'codex:model-2', 'codex:model-3'];
/** At the small size: the project's files, and those that a change edits. Each edited file gets a finding. */
const [PROJECT_FILES, EDITED_FILES] = [500, 4];
const ROUNDS = 3;

interface Measured {
  ms: number;
  resultChars: number;
}

export async function workflows(stage: Stage): Promise<Row[]> {
  const small = await measureAt(stage, 1);
  const large = await measureAt(stage, 10);
  return [
    limitRow("The hub's own time in a three-agent solve on 500 files", small.solve.ms / 1000, 3, 's'),
    ratioRow('The same with ten times the files and the patches', large.solve.ms, small.solve.ms, LINEAR),
    limitRow("That solve's result", small.solve.resultChars / 1000, 5, 'KB'),
    limitRow('The same at ten times the size', large.solve.resultChars / 1000, 5, 'KB'),
    limitRow("The hub's own time in an examined review with 4 findings", small.review.ms / 1000, 1, 's'),
    ratioRow('The same with ten times the files and the findings', large.review.ms, small.review.ms, LINEAR),
    limitRow("That review's result", small.review.resultChars / 1000, 6, 'KB'),
    limitRow('The same at ten times the size', large.review.resultChars / 1000, 40, 'KB'),
  ];
}

async function measureAt(stage: Stage, scale: number): Promise<{ solve: Measured; review: Measured }> {
  const answers = join(stage.repo, '.answers');
  const edited = Array.from({ length: EDITED_FILES * scale }, (_, index) => fileName(index));
  await plantProject(stage, PROJECT_FILES * scale);
  writeAnswers(answers, edited);
  const env = { AGENT_CODEX_BIN: INSTANT_MEMBER, AGENT_ALLOW_WRITE: 'true', BENCH_ANSWERS: answers };
  return withHub(stage, env, async (hub) => {
    const solve = await measure(() => solveOnce(stage, hub));
    for (const name of edited) writePrivateFile(join(stage.repo, name), `${editedLine(name)}\n`);
    return { solve, review: await measure(() => reviewOnce(stage, hub, edited.length)) };
  });
}

async function measure(call: () => Promise<JsonObject>): Promise<Measured> {
  let result: JsonObject = {};
  const { ms } = await interleave(ROUNDS, { ms: () => timed(async () => (result = await call())) });
  return { ms, resultChars: JSON.stringify(result).length };
}

async function solveOnce({ repo }: Stage, hub: HubClient): Promise<JsonObject> {
  const check = 'for test in test/*.sh; do sh "$test" || exit 1; done';
  const result = await succeed(hub, 'agent_solve', { cwd: repo, prompt: 'BENCH_SOLVE', agents: MEMBERS, check });
  const crossChecks = asArray(result.candidates).flatMap((candidate) => asArray(asObject(candidate).crossChecks));
  if (!result.recommended || crossChecks.length !== 6)
    throw new Error(`A step was left out: ${JSON.stringify(result)}`);
  return result;
}

async function reviewOnce({ repo }: Stage, hub: HubClient, findings: number): Promise<JsonObject> {
  const result = await succeed(hub, 'agent_review', { cwd: repo, agents: MEMBERS.slice(0, 2) });
  const confirmed = asArray(result.findings).filter((finding) => asObject(finding).standing === 'confirmed');
  if (confirmed.length !== findings) throw new Error(`Not every finding was examined: ${JSON.stringify(result)}`);
  return result;
}

async function plantProject({ repo, git }: Stage, files: number): Promise<void> {
  for (let index = 0; index < files; index++) writePrivateFile(join(repo, fileName(index)), `broken ${index}\n`);
  writePrivateFile(join(repo, 'test/exists.sh'), `test -f ${fileName(0)}\n`);
  writePrivateFile(join(repo, '.gitignore'), '.answers\n');
  // Git re-reads every file that is as new as its index.
  await sleep(1100);
  git('add', '.');
  git('-c', 'gc.auto=0', 'commit', '--quiet', '--message', 'Add files');
}

function writeAnswers(folder: string, edited: string[]): void {
  rmSync(folder, { recursive: true, force: true });
  for (const model of MEMBERS.map((member) => member.replace('codex:', ''))) {
    for (const name of edited) writePrivateFile(join(folder, model, name), `fixed by ${model}\n`);
    writePrivateFile(join(folder, model, `test/${model}.sh`), `grep -q fixed ${fileName(0)}\n`);
  }
  const findings = edited.map((file) => ({
    file,
    line: 1,
    quote: editedLine(file),
    severity: 'medium',
    title: `The limit in ${file} is wrong`,
    detail: 'A scripted finding, about as long as a real one. '.repeat(4),
  }));
  const review = JSON.stringify({ verdict: 'request_changes', summary: 'Scripted.', findings });
  writePrivateFile(join(folder, 'review.json'), JSON.stringify(review));
}

function fileName(index: number): string {
  return `src/d${Math.floor(index / 50)}/f${index}.js`;
}

function editedLine(file: string): string {
  return `export const limit = lookUp('${file}');`;
}
