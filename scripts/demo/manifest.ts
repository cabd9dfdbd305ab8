import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { z } from 'zod';
import { isObject } from '../../src/common/json.js';
import { PACKAGE_ROOT } from '../../src/package.js';

export const PUBLIC_FOLDER: string = join(PACKAGE_ROOT, 'public-demo');
export const PUBLIC_FILES = {
  manifest: 'demo-manifest.json',
  receipt: 'publication-receipt.json',
  page: 'index.html',
} as const;

export const STAGES = ['validate', 'authorize', 'execute', 'parse', 'redact', 'publish'] as const;
export const MAX_ANSWER_CHARS = 8000;

const status = z.enum(['passed', 'failed']);
const count = z.int().nonnegative();

const run = z.strictObject({
  agent: z.string(),
  status,
  durationMs: z.number().nonnegative(),
  finalMessage: z.string().max(MAX_ANSWER_CHARS).nullable(),
  activity: z.strictObject({ commands: count, files: count }),
  errors: z.array(z.string()).max(10),
});

/** The shape alone. Which values may be published is for the audit's rules, so that each can name its own failure. */
export const manifestSchema = z.strictObject({
  schemaVersion: z.literal(1),
  generatedAt: z.iso.datetime(),
  sourceRevision: z.string(),
  project: z.strictObject({ name: z.string(), version: z.string(), repositoryUrl: z.url({ protocol: /^https$/ }) }),
  scenario: z.strictObject({
    id: z.string(),
    title: z.string(),
    prompt: z.string(),
    workspaceLabel: z.string(),
    mode: z.string(),
  }),
  policy: z.strictObject({
    allowedRoot: z.string(),
    writeAllowed: z.boolean(),
    shell: z.boolean(),
    maxConcurrency: count,
    maxOutputBytes: count,
  }),
  environment: z.strictObject({
    node: z.string(),
    codexAvailable: z.boolean(),
    opencodeAvailable: z.boolean(),
    model: z.enum(['scripted', 'live']),
  }),
  stages: z.array(z.strictObject({ id: z.enum(STAGES), status, detail: z.string().max(240) })),
  comparison: z.strictObject({ note: z.string(), codex: run, opencode: run }),
  verification: z.strictObject({
    testFilesPassed: count,
    testFilesTotal: count,
    testsPassed: count,
    testsTotal: count,
    typecheck: status,
  }),
});

export type Manifest = z.infer<typeof manifestSchema>;

export interface Receipt {
  schemaVersion: 1;
  status: 'PUBLICATION_OK';
  manifestSha256: string;
  checks: string[];
}

export function receiptFor(manifest: unknown): Receipt {
  return {
    schemaVersion: 1,
    status: 'PUBLICATION_OK',
    manifestSha256: createHash('sha256').update(canonicalJson(manifest)).digest('hex'),
    checks: [
      'schema',
      'read_only',
      'no_absolute_paths',
      'no_credentials',
      'no_session_ids',
      'verification',
      'source_revision',
    ],
  };
}

/** Keys sorted, two spaces, a final newline. */
export function canonicalJson(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return `${JSON.stringify(value, sorted, 2)}\n`;
}
