import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandsReference } from '../../scripts/docs/reference.js';
import { settingsReference } from '../../scripts/docs/settings.js';
import { ERROR_CODES } from '../../src/common/error-codes.js';
import { listeningUrl } from '../http/listener.js';
import { createWorkbench } from '../support/workbench.js';
import {
  describeCommands,
  describeFields,
  describeRoutes,
  describeSettings,
  describeTools,
  HTTP_ENV,
} from './describe-interface.js';
import { finishScenario, playScenario, prepareRepository, scenarioEnv } from './scenario.js';
import { RELEASE } from './stored-files.js';

const released = JSON.parse(readFileSync(join(RELEASE, 'interface.json'), 'utf8'));

function missing(wanted: string[], present: string[]) {
  expect(wanted).not.toEqual([]);
  return wanted.filter((fact) => !present.includes(fact) && !present.some((each) => each.startsWith(`${fact}: `)));
}

test('every released tool takes all that it took, asks for no more, and has the same annotations', async () => {
  const bench = await createWorkbench();
  const tools = await describeTools((await bench.startHub({ AGENT_ALLOW_WRITE: 'true' })).client);
  const withoutWrites = await describeTools((await bench.startHub()).client);

  expect(missing(Object.keys(released.tools), Object.keys(tools))).toEqual([]);
  for (const [name, tool] of Object.entries<any>(released.tools)) {
    expect.soft(tools[name].arguments, name).toEqual(expect.arrayContaining(tool.arguments));
    expect.soft(tool.required, name).toEqual(expect.arrayContaining(tools[name].required));
    for (const [limit, most] of Object.entries<number>(tool.limits))
      expect.soft(tools[name].limits[limit] ?? Infinity, `${name} ${limit}`).toBeGreaterThanOrEqual(most);
    // With the write gate open, a review can run a prover's test.
    const annotations = { ...tool.annotations, ...(name === 'agent_review' && { readOnlyHint: false }) };
    expect.soft(tools[name].annotations, name).toMatchObject(annotations);
    expect.soft(withoutWrites[name]?.annotations, name).toMatchObject(released.annotationsWithoutWrites[name]);
  }
});

test('the same calls still give every released result field, with its type', async () => {
  const bench = await createWorkbench();
  Object.assign(bench.env, scenarioEnv(bench));
  prepareRepository(bench);
  const { call } = await bench.startHub();
  const stored = await playScenario(bench, call);
  const results = { ...stored, ...(await finishScenario(call, bench.cli, stored)) };

  for (const [name, fields] of Object.entries<string[]>(released.resultFields))
    expect.soft(missing(fields, describeFields(results[name])), name).toEqual([]);
});

test('every released error code, setting, default, command and flag is still there', async () => {
  expect.soft(missing(released.errorCodes, Object.keys(ERROR_CODES))).toEqual([]);
  const settings = describeSettings(settingsReference());
  // A default that is a list may gain items, as AGENT_WORKTREE_INCLUDE gained `.venv`.
  const hasGrown = (setting: string) => settings.some((present) => present.startsWith(`${setting},`));
  expect.soft(missing(released.settings, settings).filter((setting) => !hasGrown(setting))).toEqual([]);
  expect.soft(missing(released.commands, describeCommands(await commandsReference()))).toEqual([]);
});

test('every released HTTP route answers with the same status', async () => {
  const bench = await createWorkbench();
  let log = '';
  bench.cli([], { env: HTTP_ENV }).stderr.on('data', (chunk) => (log += chunk));
  expect(await describeRoutes(await listeningUrl(() => log))).toEqual(released.routes);
});
