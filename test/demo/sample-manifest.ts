import type { Manifest } from '../../scripts/demo/manifest.js';
import { STAGES } from '../../scripts/demo/manifest.js';
import { POLICY, SCENARIO } from '../../scripts/demo/scenario.js';

/** A made-up manifest that passes the audit. */
export function sampleManifest(): Manifest {
  const run = (agent: string) => ({
    agent,
    status: 'passed' as const,
    durationMs: 1000,
    finalMessage: 'See src/a.js:3, ./b.js and/or https://example.com/a/b. // 1 / 2 </b> `token = getToken()`',
    activity: { commands: 2, files: 2 },
    errors: [],
  });
  return {
    schemaVersion: 1,
    generatedAt: '2026-01-01T00:00:00.000Z',
    sourceRevision: 'a1'.repeat(20),
    project: { name: 'local-agent-hub', version: '1.0.0', repositoryUrl: 'https://example.invalid/sample.name/hub' },
    scenario: { ...SCENARIO },
    policy: { ...POLICY },
    environment: { node: 'v20.18.0', codexAvailable: true, opencodeAvailable: true, model: 'scripted' },
    stages: STAGES.map((id) => ({ id, status: 'passed', detail: 'Done.' })),
    comparison: { note: 'Unranked.', codex: run('codex'), opencode: run('opencode') },
    verification: { testFilesPassed: 2, testFilesTotal: 2, testsPassed: 9, testsTotal: 9, typecheck: 'passed' },
  };
}
