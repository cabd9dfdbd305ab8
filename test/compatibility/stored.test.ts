import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sarifErrors } from '../review/sarif-schema.js';
import { createWorkbench, type Workbench } from '../support/workbench.js';
import { ADVISOR_SESSION, PATCHED, prepareRepository, scenarioEnv, scriptAdvisor, scriptAnswers } from './scenario.js';
import { placeRoot, RELEASE, replaceEach, restoreFolder } from './stored-files.js';

const ANSWERS = readFileSync(join(RELEASE, 'answers.json'), 'utf8');
const { runIds, shown } = JSON.parse(ANSWERS);

/** Puts what the release stored in place of the workbench's own, and gives what the release answered about it. */
async function restore(bench: Workbench, sessionIds = {}) {
  for (const folder of [bench.repo, bench.stateDir]) rmSync(folder, { recursive: true, force: true });
  restoreFolder(join(RELEASE, 'stored'), bench.root, bench.root, sessionIds);
  // The records keep their dates, so they would be pruned as they age.
  Object.assign(bench.env, scenarioEnv(bench), { AGENT_KEEP_DAYS: '36500' });
  return {
    released: JSON.parse(placeRoot(replaceEach(ANSWERS, sessionIds), bench.root)),
    hub: await bench.startHub(),
    printed: async (...args: string[]) => JSON.parse((await bench.cli([...args, '--json'])).stdout),
  };
}

/** The CLIs' own histories are not stored. So the CLI begins a like session, whose id replaces the stored one. */
async function restoreWithSession(bench: Workbench, name: string) {
  const { agent, sessionId: storedId } = shown[runIds[name]].summary;
  prepareRepository(bench);
  scriptAnswers(bench);
  const first = await bench.startHub();
  const { sessionId } = await first.call('agent_run', { agent, cwd: bench.repo, prompt: 'What does total do?' });
  await first.close();
  const restored = await restore(bench, { [storedId]: sessionId });
  const followUp = (args = {}) =>
    restored.hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go on.', session_id: sessionId, ...args });
  return { ...restored, sessionId, followUp };
}

/** A part that is JSON is compared as data, since it may gain fields. Its length depends on the paths in it. */
function asData({ text, totalChars, ...fields }: any) {
  if (text === undefined) return fields;
  expect(totalChars > 0).toBe(text !== '');
  const isJson = text.startsWith('{');
  return {
    ...fields,
    text: isJson
      ? text
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line))
      : text,
  };
}

/** The abandoned review ends when a hub first reads it. */
const withoutAbandonedTime = ({ runs }: any) =>
  runs.map(({ elapsedMs, ...run }) => (run.runId === runIds.abandonedReview ? run : { ...run, elapsedMs }));

test('stored runs are listed as the release listed them', async () => {
  const { hub, printed, released } = await restore(await createWorkbench());
  expect(released.list.runs).toHaveLength(10);
  expect((await hub.call('agent_result')).runs).toMatchObject(withoutAbandonedTime(released.list));
  expect((await printed('runs', '--all')).runs).toMatchObject(withoutAbandonedTime(released.runs));
});

test.for(Object.keys(runIds))('the stored %s is shown with all that the release showed', async (name) => {
  const { hub, printed, released } = await restore(await createWorkbench());
  const run_id = runIds[name];
  if (name === 'abandonedReview') correctWorkflowHint(released.shown[run_id]);
  for (const [part, answer] of Object.entries(released.shown[run_id]))
    expect.soft(asData(await hub.call('agent_result', { run_id, part })), part).toMatchObject(asData(answer));
  expect(await printed('show', run_id)).toMatchObject(released.shown[run_id].summary);
});

test('each stored run is printed and reported with what its agents said', async () => {
  const bench = await createWorkbench();
  await restore(bench);
  const said = {
    codexRun: ['says codex'],
    opencodeRun: ['says opencode'],
    claudeRun: ['says claude'],
    comparison: ['says codex', 'says opencode'],
    comparisonOfAgents: ['says claude', 'says codex'],
    review: ['Off-by-one in the loop bound', 'No tax'],
    interruptedReview: ['Off-by-one in the loop bound'],
    abandonedReview: ['Off-by-one in the loop bound'],
    failedRun: ['Scripted refusal.'],
    worktreeRun: ['I added the tax rate.', 'src/tax.js'],
  };
  for (const [name, texts] of Object.entries(said)) {
    const page = join(bench.outside, `${name}.html`);
    const { stdout, stderr } = await bench.cli(['show', runIds[name]]);
    expect(await bench.cli(['report', runIds[name], '--out', page]), name).toMatchObject({ exitCode: 0 });
    for (const text of texts) {
      expect.soft(stdout + stderr, `show ${name}`).toContain(text);
      expect.soft(readFileSync(page, 'utf8'), `report ${name}`).toContain(text);
    }
  }
});

test('stored usage of CLIs and APIs counts once, also beside new usage', async () => {
  const bench = await createWorkbench();
  const { hub, printed, released } = await restore(bench);
  await hub.call('agent_result');
  expect(await printed('usage')).toMatchObject(released.usage);

  scriptAnswers(bench);
  const run = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Again?' });
  scriptAdvisor(bench);
  const consult = await hub.call('consult_advisor', { session_id: 'new', kind: 'plan', question: 'Again?' });
  const { calls, inputTokens } = released.usage.total;
  expect((await printed('usage')).total).toMatchObject({
    calls: calls + 2,
    inputTokens: inputTokens + run.usage.inputTokens + consult.usage.inputTokens,
  });
});

test.for(['codexRun', 'opencodeRun', 'claudeRun'])('the session of the stored %s continues', async (name) => {
  const bench = await createWorkbench();
  const { followUp, sessionId } = await restoreWithSession(bench, name);
  bench.model.play([{ text: 'Continued.' }]);
  // The scripted model counts 100 tokens for each request, and the stored turn made two.
  expect(await followUp()).toMatchObject({
    ok: true,
    sessionId,
    finalMessage: 'Continued.',
    usage: { inputTokens: 100 },
  });
  expect(JSON.stringify(bench.model.turns.at(-1)!.body)).toContain('It sums the prices');
});

test('a stored isolated session goes on in its worktree, and both turns are applied', async () => {
  const bench = await createWorkbench();
  const { hub, followUp, released } = await restoreWithSession(bench, 'worktreeRun');
  bench.model.play([{ shell: 'echo more > src/more.js' }, { text: 'Added.' }]);
  const result = await followUp({ mode: 'workspace_write' });
  expect(result).toMatchObject({ ok: true, worktree: released.shown[runIds.worktreeRun].summary.worktree });
  expect(bench.git('status', '--short')).toBe(' M src/cart.js');

  expect(await hub.call('agent_apply', { run_id: result.runId })).toMatchObject({ ok: true });
  expect(bench.git('status', '--short')).toBe(' M src/cart.js\n?? src/more.js\n?? src/tax.js');
});

test('the waiting patch is applied and undone, and the uncommitted change stays', async () => {
  const bench = await createWorkbench();
  const { hub } = await restore(bench);
  const [run_id, added] = [runIds.worktreeRun, join(bench.repo, 'src/tax.js')];
  const uncommitted = bench.git('diff');
  expect(uncommitted).toContain('i <= items.length');
  expect(bench.git('worktree', 'list')).toContain(`hub-${run_id}`);

  expect(await hub.call('agent_apply', { run_id })).toMatchObject({ ok: true });
  expect(readFileSync(added, 'utf8')).toBe(PATCHED);
  expect(bench.git('worktree', 'list')).not.toContain(`hub-${run_id}`);

  expect(await hub.call('agent_apply', { run_id, action: 'undo' })).toMatchObject({ ok: true });
  expect(existsSync(added)).toBe(false);
  expect(bench.git('diff')).toBe(uncommitted);
});

test('the stored advisor session is shown, and the next consult builds on it', async () => {
  const bench = await createWorkbench();
  const { hub, released } = await restore(bench);
  const session_id = ADVISOR_SESSION;
  expect(await hub.call('get_advisor_session', { session_id })).toMatchObject(released.advisorSession);

  scriptAdvisor(bench);
  const consult = await hub.call('consult_advisor', { session_id, kind: 'plan', question: 'And now?' });
  expect(consult).toMatchObject({ ok: true, callsLeft: released.advisorSession.callsLeft - 1 });
  expect(bench.model.turns.at(-1)!.prompt).toMatch(/Exact sums[^]*Keep one currency[^]*Count in cents/);
});

/** The release told the caller to continue a workflow's session, but neither it nor its unfinished member has one. */
function correctWorkflowHint(parts) {
  const released = 'Continue with session_id, or start the task again.';
  const corrected = 'Start it again, with only the members that did not finish.';
  for (const part of ['summary', 'answer'])
    parts[part] = JSON.parse(
      JSON.stringify(parts[part]).replace(released, corrected).replaceAll(released, 'Start the task again.'),
    );
}

test('a stored review is printed as SARIF and for GitHub, and an abandoned one does not look clean', async () => {
  const bench = await createWorkbench();
  await restore(bench);
  const show = async (name: string, format: string) =>
    JSON.parse((await bench.cli(['show', runIds[name], '--format', format])).stdout);
  const { findings } = shown[runIds.review].summary;
  const sarif = await show('review', 'sarif');
  expect(sarifErrors(sarif)).toEqual([]);
  expect(sarif.runs[0].results).toHaveLength(findings.length);
  expect((await show('review', 'github')).body).toContain(findings[0].title);
  expect((await show('abandonedReview', 'sarif')).runs[0].invocations[0].executionSuccessful).toBe(false);
});
