import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readText } from '../../src/common/files.js';
import { asObject, parseJson } from '../../src/common/json.js';
import { findLeaks, type Problem } from './leaks.js';
import { canonicalJson, manifestSchema, PUBLIC_FILES, receiptFor, STAGES, type Manifest } from './manifest.js';
import { demoPage } from './page.js';
import { AGENT_IDS, POLICY, SCENARIO } from './scenario.js';

type Check = [rule: string, holds: boolean, message: string];

/** Everything that forbids publishing the folder. It reads three files and starts nothing. */
export function auditFolder(folder: string, username?: string): Problem[] {
  const read = (name: string): string | undefined => readText(join(folder, name))?.replaceAll('\r\n', '\n');
  const missing = Object.values(PUBLIC_FILES).filter((name) => read(name) === undefined);
  if (missing.length > 0) return missing.map((name) => ({ rule: 'files', message: `${name} is missing.` }));

  const [manifestText, receiptText] = [read(PUBLIC_FILES.manifest), read(PUBLIC_FILES.receipt)];
  const parsed = manifestSchema.safeParse(parseJson(manifestText ?? ''));
  if (!parsed.success) {
    return parsed.error.issues.map(({ path, message }) => ({
      rule: 'schema',
      message: `${path.join('.') || PUBLIC_FILES.manifest}: ${message}.`,
    }));
  }

  const manifest = parsed.data;
  const receipt = asObject(parseJson(receiptText ?? ''));
  const expected = receiptFor(manifest);
  const receiptButForHash = canonicalJson({ ...expected, manifestSha256: receipt.manifestSha256 });
  return [
    ...auditManifest(manifest, username),
    ...failed([
      // A repeated key would otherwise carry text that no rule has seen.
      ['canonical', manifestText === canonicalJson(manifest), 'The manifest is not canonical JSON.'],
      ['receipt', receiptText === receiptButForHash, 'The receipt differs in its form, status or checks.'],
      ['hash', receipt.manifestSha256 === expected.manifestSha256, "The receipt's SHA-256 is not the manifest's."],
      [
        'page',
        read(PUBLIC_FILES.page) === demoPage(manifest),
        'index.html is not what the manifest renders to. If only the renderer changed, run `npm run demo:record -- --page-only`.',
      ],
    ]),
  ];
}

export function auditManifest(manifest: Manifest, username?: string): Problem[] {
  const { scenario, policy, project, stages, comparison, environment, verification: tests } = manifest;
  const stageIds = stages.map(({ id }) => id);
  const runChecks = AGENT_IDS.map((id): Check => {
    const { agent, status, finalMessage, errors } = comparison[id];
    const answered = status === 'passed' && Boolean(finalMessage?.trim()) && errors.length === 0;
    return ['runs', answered && agent === id && environment[`${id}Available`], `The ${id} run did not succeed.`];
  });
  const allPassed = (passed: number, total: number): boolean => total > 0 && passed === total;
  const verified =
    allPassed(tests.testsPassed, tests.testsTotal) &&
    allPassed(tests.testFilesPassed, tests.testFilesTotal) &&
    tests.typecheck === 'passed';
  return [
    ...failed([
      ['read_only', isDeepStrictEqual(policy, POLICY), 'The policy is not the fixed read-only one.'],
      ['scenario', isDeepStrictEqual(scenario, SCENARIO), 'The scenario is not the reviewed one.'],
      ['stages', isDeepStrictEqual(stageIds, STAGES), `The stages are not ${STAGES.join(', ')}.`],
      ...stages.map(({ id, status }): Check => ['stages', status === 'passed', `The ${id} stage failed.`]),
      ...runChecks,
      ['verification', verified, 'The tests and the type check did not all pass.'],
      ['source_revision', /^[\da-f]{40}$/.test(manifest.sourceRevision), 'sourceRevision is not a full commit id.'],
    ]),
    ...findLeaks({ environment, stages, comparison }, username),
    // A repository's address rightly names its owner.
    ...findLeaks({ project }, ''),
  ];
}

export function describeProblems(problems: Problem[]): string {
  return problems.map(({ rule, message }) => `${rule}: ${message}`).join('\n');
}

function failed(checks: Check[]): Problem[] {
  return checks.filter(([, holds]) => !holds).map(([rule, , message]) => ({ rule, message }));
}
