// Writes the fixtures of a release: `npx tsx test/compatibility/record-release.ts BUILT_CHECKOUT`.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { connectHub } from '../../scripts/support/hub-client.js';
import { processesMentioning } from '../../scripts/support/processes.js';
import { createStage } from '../../scripts/support/stage.js';
import {
  describeCommands,
  describeFields,
  describeRoutes,
  describeSettings,
  describeTools,
  HTTP_ENV,
} from './describe-interface.js';
import {
  ADVISOR_SESSION,
  finishScenario,
  playScenario,
  prepareRepository,
  REVIEWS,
  scenarioEnv,
  type Call,
} from './scenario.js';
import { RELEASE, ROOT_PLACEHOLDER, storeFolder } from './stored-files.js';

const checkout = resolve(process.argv[2]);
const entry = join(checkout, 'dist/index.js');
const stage = await createStage();
const env = { ...stage.env, ...scenarioEnv(stage) };
const startHub = (more = {}) => connectHub({ ...env, ...more }, { entry, cwd: stage.repo });
const command = (args: string[], more = {}) =>
  execa(process.execPath, [entry, ...args], { env: { ...env, ...more }, extendEnv: false, cwd: stage.repo, input: '' });
const readReleased = (path: string) => readFileSync(join(checkout, path), 'utf8');

rmSync(join(stage.repo, '.git/info'), { recursive: true });
prepareRepository(stage);
const hub = await startHub();
const call: Call = hub.call;
const results = await playScenario(stage, call);
const interruptedReview = await interruptReview();
await call('agent_result', { run_id: interruptedReview });
// No hub reads this one before it is stored, so its record still says that it runs.
const abandonedReview = await interruptReview();

// These hold this machine's paths and names, or text of git's and the CLIs' own.
const registration = `repo/.git/worktrees/hub-${results.worktreeRun.runId}`;
const leftOut = [
  'state/probes',
  `${registration}/logs`,
  ...['hooks', 'logs', 'description'].map((name) => `repo/.git/${name}`),
];
for (const path of leftOut) rmSync(join(stage.root, path), { recursive: true, force: true });
rmSync(join(RELEASE, 'stored'), { recursive: true, force: true });
for (const folder of ['state', 'advisor', 'repo'])
  storeFolder(join(stage.root, folder), join(RELEASE, 'stored', folder), stage.root);

const runIds = { interruptedReview, abandonedReview };
for (const [name, { runId }] of Object.entries(results)) if (runId && name !== 'jobStart') runIds[name] = runId;
save('answers.json', {
  runIds,
  shown: await showEach(Object.values(runIds)),
  list: await call('agent_result'),
  runs: JSON.parse((await command(['runs', '--all', '--json'])).stdout),
  usage: JSON.parse((await command(['usage', '--json'])).stdout),
  advisorSession: await call('get_advisor_session', { session_id: ADVISOR_SESSION }),
});

const readOnlyHub = await startHub({ AGENT_ALLOW_WRITE: undefined });
const allResults = { ...results, ...(await finishScenario(call, command, results)) };
save('interface.json', {
  tools: await describeTools(hub.client),
  annotationsWithoutWrites: mapValues(await describeTools(readOnlyHub.client), ({ annotations }) => annotations),
  resultFields: mapValues(allResults, (result) => describeFields(result)),
  errorCodes: /^(?:export )?const \w+ = \{$(.*?)^\}/ms
    .exec(readReleased('src/common/errors.ts'))![1]
    .match(/(?<=^ {2})\w+(?=:)/gm),
  settings: describeSettings(readReleased('docs/settings.md')),
  commands: describeCommands(readReleased('docs/commands.md')),
  routes: await routes(),
});
await Promise.all([hub.close(), readOnlyHub.close()]);
await stage.close();

/** Kills a hub whose review has Codex's answer and waits for OpenCode's, and gives the review's id. */
async function interruptReview() {
  const doomed = await startHub();
  const seen = stage.model.turns.length;
  stage.model.play([({ agent }) => (agent === 'codex' ? { text: JSON.stringify(REVIEWS.codex) } : { hang: true })]);
  const ended = doomed.call('agent_review', { cwd: stage.repo, agents: ['codex', 'opencode'] }).catch(() => undefined);
  while (stage.model.turns.length < seen + 2) await sleep(100);
  const { runId } = (await call('agent_result')).runs.find(({ kind }) => kind === 'review');
  const record = (id: string) => JSON.parse(readFileSync(join(stage.stateDir, 'runs', id, 'record.json'), 'utf8'));
  while (!record(runId).memberIds.some((id) => record(id).status === 'succeeded')) await sleep(100);
  process.kill(doomed.pid, 'SIGKILL');
  await ended;
  while (processesMentioning(stage.root, [hub.pid]).some((line) => line.includes('opencode'))) await sleep(100);
  await sleep(2000);
  return runId;
}

async function showEach(ids: string[]) {
  const shown = {};
  for (const run_id of ids) {
    shown[run_id] = {};
    for (const part of ['summary', 'answer', 'diff', 'events'])
      shown[run_id][part] = await call('agent_result', { run_id, part });
  }
  return shown;
}

async function routes() {
  const listener = command([], HTTP_ENV);
  let log = '';
  listener.stderr.on('data', (chunk) => (log += chunk));
  while (!log.includes('Listening on')) await sleep(100);
  const facts = await describeRoutes(new URL(/Listening on (\S+)/.exec(log)![1]));
  listener.kill();
  await listener.catch(() => undefined);
  return facts;
}

function mapValues(object: object, change: (value: any) => unknown) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
}

function save(name: string, content: object) {
  mkdirSync(RELEASE, { recursive: true });
  writeFileSync(join(RELEASE, name), `${JSON.stringify(content, null, 2).replaceAll(stage.root, ROOT_PLACEHOLDER)}\n`);
}
