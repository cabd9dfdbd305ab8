import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/package.js';

export const SCENARIO = {
  id: 'api-input-validation-review',
  title: 'Review the input validation of a small orders API',
  prompt:
    'Review the input validation in create-order.js and list-orders.js. For each flaw give the file and line, ' +
    'an input that triggers it, and the fix. Use relative paths and at most 300 words. Change nothing.',
  workspaceLabel: 'fixtures/public-demo',
  mode: 'read_only',
} as const;

export const POLICY = {
  allowedRoot: SCENARIO.workspaceLabel,
  writeAllowed: false,
  shell: false,
  maxConcurrency: 2,
  maxOutputBytes: 1_000_000,
} as const;

export const AGENTS = { codex: 'Codex', opencode: 'OpenCode' } as const;
export type DemoAgent = keyof typeof AGENTS;
export const AGENT_IDS = Object.keys(AGENTS) as DemoAgent[];

export const FILES = ['create-order.js', 'list-orders.js'] as const;
export const WORKSPACE: string = join(PACKAGE_ROOT, SCENARIO.workspaceLabel);

export const MODEL_NOTICES = {
  scripted:
    'The model is scripted. The hub and the Codex and OpenCode programs are real and did read the files, but the ' +
    'answers come from fixed rules applied to what they read. They say nothing about the quality of either agent.',
  live: 'The answers come from live models, through the real hub and the real Codex and OpenCode programs.',
} as const;
export type ModelKind = keyof typeof MODEL_NOTICES;
