import { join } from 'node:path';
import { readJson } from '../../src/common/files.js';
import { asObject, asString } from '../../src/common/json.js';
import { clip } from '../../src/common/text.js';
import { NAME, PACKAGE_ROOT, VERSION } from '../../src/package.js';
import { activityOf, withRelativePaths } from './activity.js';
import { findLeaks } from './leaks.js';
import { MAX_ANSWER_CHARS, type Manifest } from './manifest.js';
import type { Observation } from './observe.js';
import { AGENT_IDS, AGENTS, POLICY, SCENARIO, type DemoAgent } from './scenario.js';
import type { Verification } from './verification.js';

type Stage = Manifest['stages'][number];

/** Copies named fields only, so nothing else of a run can reach the public files. */
export function buildManifest(seen: Observation, verification: Verification, sourceRevision: string): Manifest {
  const { health } = seen;
  const comparison = { note: seen.comparison.note, codex: run('codex', seen), opencode: run('opencode', seen) };
  const { repository } = asObject(readJson(join(PACKAGE_ROOT, 'package.json')));
  return {
    schemaVersion: 1,
    generatedAt: new Date().toISOString(),
    sourceRevision,
    project: { name: NAME, version: VERSION, repositoryUrl: repositoryUrl(repository) },
    scenario: SCENARIO,
    policy: { ...POLICY, writeAllowed: health.writeAllowed !== false, maxConcurrency: Number(health.maxConcurrency) },
    environment: {
      node: String(health.nodeVersion),
      codexAvailable: health.codexInstalled === true,
      opencodeAvailable: health.opencodeInstalled === true,
      model: seen.model,
    },
    stages: stages(seen, comparison, verification),
    comparison,
    verification: verification.totals,
  };
}

/** From package.json's `repository`. Without one it is an address under the reserved `.invalid` domain. */
export function repositoryUrl(repository: unknown): string {
  const url = asString(repository) ?? asString(asObject(repository).url);
  if (!url) return `https://example.invalid/${NAME}`;
  return url
    .replace(/^(?:github:)?(?=[\w.-]+\/[\w.-]+$)/, 'https://github.com/')
    .replace(/^(?:git\+)?(?:(?:https|ssh|git):\/\/(?:git@)?|git@)([^/:]+)[/:]/, 'https://$1/')
    .replace(/\.git$/, '');
}

function run(agent: DemoAgent, { comparison, workspace }: Observation): Manifest['comparison'][DemoAgent] {
  const { ok, durationMs, result, error } = comparison[agent];
  const { commands, files } = activityOf(result);
  const answer = result.finalMessage;
  return {
    agent,
    status: ok ? 'passed' : 'failed',
    durationMs,
    finalMessage: answer && clip(withRelativePaths(answer, workspace), MAX_ANSWER_CHARS - 1, '…'),
    activity: { commands, files: files.length },
    // The code alone, since a message may quote the CLI's own output.
    errors: error ? [error.code] : [],
  };
}

function stages(seen: Observation, comparison: Manifest['comparison'], { totals, skipped }: Verification): Stage[] {
  const stage = (id: Stage['id'], passed: boolean, detail: string): Stage => ({
    id,
    status: passed ? 'passed' : 'failed',
    detail,
  });
  const { relative, outside, write } = seen.refusals;
  const runs = AGENT_IDS.map((id) => comparison[id]);
  const programs = AGENT_IDS.map((id) => {
    const [version = 'of unknown version'] = /\d+\.\d+\.\d+/.exec(String(seen.health[`${id}Version`])) ?? [];
    return `${AGENTS[id]} ${version}`;
  });
  return [
    stage('validate', relative === 'cwd_not_absolute', 'The hub refused a call with a relative directory.'),
    stage(
      'authorize',
      outside === 'cwd_outside_allowed' && write === 'write_not_allowed',
      'The hub refused a call outside the allowed directory, and a call that asked to write.',
    ),
    stage(
      'execute',
      seen.unchanged && runs.every(({ status }) => status === 'passed'),
      `${programs.join(' and ')} ran read-only against a ${seen.model} model. The directory's hash did not change.`,
    ),
    stage(
      'parse',
      runs.every(({ finalMessage, activity }) => finalMessage && activity.commands > 0),
      'Each event stream gave tool calls and a final answer.',
    ),
    stage(
      'redact',
      findLeaks(comparison).length === 0,
      'The answers hold no absolute path, account name, credential or conversation identifier.',
    ),
    stage(
      'publish',
      totals.testsPassed === totals.testsTotal && totals.typecheck === 'passed',
      `The type check and every test that ran passed at this revision. Skipped on ${process.platform}: ${skipped}.`,
    ),
  ];
}
