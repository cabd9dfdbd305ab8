import type { Column } from '../../src/report/page.js';
import { renderPage } from '../../src/report/render-page.js';
import { receiptFor, type Manifest } from './manifest.js';
import { AGENT_IDS, AGENTS, MODEL_NOTICES, type DemoAgent } from './scenario.js';

/** The replay of a manifest, which is its only input. */
export function demoPage(manifest: Manifest): string {
  const { scenario, policy, project, environment, verification: tests } = manifest;
  return renderPage({
    kind: 'compare',
    title: scenario.title,
    notice: `This is a recording, and runs nothing. ${MODEL_NOTICES[environment.model]}`,
    facts: [
      ['Directory', scenario.workspaceLabel],
      ['Mode', scenario.mode],
      ['Model', environment.model],
      ['Recorded', manifest.generatedAt.slice(0, 10)],
    ],
    prompt: scenario.prompt,
    columns: AGENT_IDS.map((id) => column(id, manifest)),
    tables: [
      { title: 'Stages', rows: manifest.stages.map(({ id, status, detail }) => [`${id}: ${status}`, detail]) },
      { title: 'Policy', rows: Object.entries(policy).map(([name, value]) => [name, String(value)]) },
      {
        title: 'Verification',
        rows: [
          ['Tests', `${tests.testsPassed} of ${tests.testsTotal} passed`],
          ['Test files', `${tests.testFilesPassed} of ${tests.testFilesTotal} passed`],
          ['Type check', tests.typecheck],
          ['Version', `${project.name} ${project.version} on Node ${environment.node}`],
          ['Source revision', manifest.sourceRevision],
          ['Manifest SHA-256', receiptFor(manifest).manifestSha256],
        ],
      },
    ],
    note: manifest.comparison.note,
  });
}

function column(id: DemoAgent, { comparison }: Manifest): Column {
  const { status, finalMessage, durationMs, activity, errors } = comparison[id];
  return {
    name: AGENTS[id],
    status: status === 'passed' ? 'succeeded' : 'failed',
    answer: finalMessage,
    durationMs,
    facts: [
      ['Tool calls', String(activity.commands)],
      ['Files', String(activity.files)],
    ],
    errors,
  };
}
