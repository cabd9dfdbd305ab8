import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { auditFolder, auditManifest } from '../../scripts/demo/audit.js';
import { buildManifest } from '../../scripts/demo/build-manifest.js';
import { compare, withDemoHub } from '../../scripts/demo/demo-hub.js';
import { observe } from '../../scripts/demo/observe.js';
import { publish } from '../../scripts/demo/publish.js';
import { WORKSPACE } from '../../scripts/demo/scenario.js';
import { formatComparison } from '../../scripts/demo/show.js';
import { createWorkbench } from '../support/workbench.js';
import { sampleManifest } from './sample-manifest.js';

const { verification: totals, sourceRevision } = sampleManifest();

test('the scenario, through the real hub and CLIs, gives a recording that passes the audit', async () => {
  const { outside } = await createWorkbench();
  const seen = await observe('scripted', WORKSPACE);
  const manifest = buildManifest(seen, { totals, skipped: 0 }, sourceRevision);
  publish(outside, manifest);

  expect(auditFolder(outside)).toEqual([]);
  expect(manifest.environment.model).toBe('scripted');
  for (const run of [manifest.comparison.codex, manifest.comparison.opencode]) {
    expect(run.activity).toEqual({ commands: 2, files: 2 });
    expect(run.finalMessage).toContain('Found 4 flaws in 2 files.');
    expect(run.finalMessage).toContain('(list-orders.js:5): `ORDER BY ${sort}`');
  }
  const shown = formatComparison(seen.comparison, 'scripted', WORKSPACE, 120);
  expect(shown).toMatch(/Codex.*OpenCode/);
  expect(shown).toContain('The model is scripted.');

  const failedStages = (change: object) =>
    auditManifest(buildManifest({ ...seen, ...change }, { totals, skipped: 0 }, sourceRevision)).map((p) => p.message);
  expect(failedStages({ unchanged: false })).toEqual(['The execute stage failed.']);
  expect(failedStages({ refusals: {} })).toEqual(['The validate stage failed.', 'The authorize stage failed.']);
});

test('the scripted answers follow from what the CLIs read', async () => {
  const { repo, write } = await createWorkbench();
  cpSync(WORKSPACE, repo, { recursive: true });
  const edit = (file: string, from: string, to: string) =>
    write(file, readFileSync(join(repo, file), 'utf8').replace(from, to));
  const name = `column${Math.floor(Math.random() * 1e6)}`;
  edit('list-orders.js', '${sort}', `\${${name}}`);
  edit('list-orders.js', 'export', '\n\nexport');
  edit('create-order.js', '...request.body', 'email');

  const comparison = await withDemoHub('scripted', repo, (hub) => compare(hub, repo));

  for (const { result } of [comparison.codex, comparison.opencode]) {
    expect(result.finalMessage).toContain('Found 3 flaws');
    expect(result.finalMessage).toContain(`(list-orders.js:7): \`ORDER BY \${${name}}\``);
  }
});

test("live mode uses the caller's own CLIs and config, under the demo's policy", async () => {
  const { env, model } = await createWorkbench();
  const callerEnv = process.env;
  onTestFinished(() => void (process.env = callerEnv));
  process.env = { ...env, AGENT_ALLOW_WRITE: 'true' };
  model.play(({ agent }) => ({ text: `${agent} saw ${join(WORKSPACE, 'list-orders.js')}` }));

  const seen = await observe('live', WORKSPACE);
  const { comparison, policy } = buildManifest(seen, { totals, skipped: 0 }, sourceRevision);

  expect(policy.writeAllowed).toBe(false);
  expect(comparison.codex.finalMessage).toBe('codex saw list-orders.js');
  expect(comparison.opencode.finalMessage).toBe('opencode saw list-orders.js');
});
