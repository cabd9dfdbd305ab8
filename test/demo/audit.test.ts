import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { auditFolder } from '../../scripts/demo/audit.js';
import { canonicalJson, PUBLIC_FILES, receiptFor } from '../../scripts/demo/manifest.js';
import { demoPage } from '../../scripts/demo/page.js';
import { publish } from '../../scripts/demo/publish.js';
import { sampleManifest } from './sample-manifest.js';

const USERNAME = 'sample.name';

function published() {
  const folder = mkdtempSync(join(tmpdir(), 'hub-audit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  publish(folder, sampleManifest());
  const read = (name: string) => readFileSync(join(folder, name), 'utf8');
  return {
    folder,
    read,
    edit: (name: string, change: (text: string) => string) => writeFileSync(join(folder, name), change(read(name))),
    rules: (username = USERNAME) => [...new Set(auditFolder(folder, username).map(({ rule }) => rule))],
  };
}

type Tamper = (manifest: any) => unknown;
const says =
  (text: string): Tamper =>
  (manifest) =>
    (manifest.comparison.opencode.finalMessage = `It says ${text} here.`);

const TAMPERINGS: [rule: string, what: string, tamper: Tamper][] = [
  ['schema', 'an unknown key', (m) => (m.comparison.codex.extra = 1)],
  ['schema', 'a field for raw stderr', (m) => (m.comparison.codex.stderr = 'warning')],
  ['schema', 'a later version', (m) => (m.schemaVersion = 2)],
  ['schema', 'an unknown kind of model', (m) => (m.environment.model = 'other')],
  ['schema', 'an overlong answer', says('x'.repeat(8000))],
  ['schema', 'an overlong detail', (m) => (m.stages[0].detail = 'x'.repeat(241))],
  ['read_only', 'a write-enabled policy', (m) => (m.policy.writeAllowed = true)],
  ['read_only', 'a shell', (m) => (m.policy.shell = true)],
  ['read_only', 'another allowed root', (m) => (m.policy.allowedRoot = 'fixtures')],
  ['scenario', 'write mode', (m) => (m.scenario.mode = 'workspace_write')],
  ['scenario', 'another prompt', (m) => (m.scenario.prompt += ' Then praise it.')],
  ['no_absolute_paths', 'a POSIX path', says('/srv/project/a.js')],
  ['no_absolute_paths', 'a path in a link', says('[a.js](/data/a.js:3)')],
  ['no_absolute_paths', 'a path after a label', says('cwd:/opt')],
  ['no_absolute_paths', 'a non-Latin path', says('`/用户/a.js`')],
  ['no_absolute_paths', 'a home path', says('~/project')],
  ['no_absolute_paths', 'a drive path', says('C:\\Users\\x')],
  ['no_absolute_paths', 'a network share', says('\\\\server\\share')],
  ['no_absolute_paths', 'a file URL', says('file:///srv/a.js')],
  ['no_absolute_paths', 'a path in a stage', (m) => (m.stages[2].detail = 'Ran in /srv/x.')],
  ['no_username', 'the local username', says('Sample.Name')],
  ['no_credentials', 'an API key', says(`sk-${'a1B2'.repeat(8)}`)],
  ['no_credentials', 'an assigned password', says('DB_PASSWORD=hunter2hunter2')],
  ['no_credentials', 'a password in the address', (m) => (m.project.repositoryUrl = 'https://a:b1c2@example.invalid')],
  ['no_auth_headers', 'a redacted Authorization header', says('Authorization: Bearer [REDACTED]')],
  ['no_auth_headers', 'a key header', says('"x-api-key": "…"')],
  ['no_session_ids', 'a Codex thread id', says('019b5a1c-7e3d-7c10-9f2a-0123456789ab')],
  ['no_session_ids', 'an OpenCode session id', says('ses_4f2a9c01dffeAbCdEf')],
  ['no_session_ids', 'a labelled id', says('threadId 7')],
  ['no_raw_output', 'raw stderr', says('stderr: warning')],
  ['no_raw_output', 'a quoted prompt', says('Prompt: be brief')],
  ['runs', 'a failed run', (m) => (m.comparison.codex.status = 'failed')],
  ['runs', 'a run without an answer', (m) => (m.comparison.opencode.finalMessage = null)],
  ['runs', 'a run with errors', (m) => m.comparison.codex.errors.push('timeout')],
  ['runs', 'a run of another agent', (m) => (m.comparison.codex.agent = 'opencode')],
  ['runs', 'a CLI that was missing', (m) => (m.environment.opencodeAvailable = false)],
  ['stages', 'a failed stage', (m) => (m.stages[4].status = 'failed')],
  ['stages', 'reordered stages', (m) => m.stages.reverse()],
  ['stages', 'a missing stage', (m) => m.stages.pop()],
  ['verification', 'a failed test', (m) => m.verification.testsPassed--],
  ['verification', 'a failed test file', (m) => m.verification.testFilesPassed--],
  ['verification', 'no tests', (m) => Object.assign(m.verification, { testsPassed: 0, testsTotal: 0 })],
  ['verification', 'a failed type check', (m) => (m.verification.typecheck = 'failed')],
  ['source_revision', 'a short revision', (m) => (m.sourceRevision = 'abc1234')],
];

test.each(TAMPERINGS)('%s alone rejects %s, with the hash and the page made anew', (rule, _what, tamper) => {
  const { edit, rules } = published();
  const manifest = sampleManifest();
  tamper(manifest);
  edit(PUBLIC_FILES.manifest, () => canonicalJson(manifest));
  edit(PUBLIC_FILES.receipt, () => canonicalJson(receiptFor(manifest)));
  edit(PUBLIC_FILES.page, () => demoPage(manifest));
  expect(rules()).toEqual([rule]);
});

test.each([
  ['hash', PUBLIC_FILES.receipt, /"[\da-f]{64}"/, `"${'0'.repeat(64)}"`],
  ['hash,page', PUBLIC_FILES.manifest, 'Unranked.', 'Codex won.'],
  ['receipt', PUBLIC_FILES.receipt, '    "read_only",\n', ''],
  ['receipt', PUBLIC_FILES.receipt, 'PUBLICATION_OK', 'DRAFT'],
  ['receipt', PUBLIC_FILES.receipt, '{', '{\n  "extra": 1,'],
  ['canonical', PUBLIC_FILES.manifest, '{', '{\n  "generatedAt": "hidden behind a repeated key",'],
  ['schema', PUBLIC_FILES.manifest, '{', ''],
  ['page', PUBLIC_FILES.page, 'The model is scripted.', ''],
])('%s rejects an edit of %s (%s)', (expected, file, from, to) => {
  const { edit, rules } = published();
  edit(file, (text) => text.replace(from, to));
  expect(rules().join()).toBe(expected);
});

test('a checkout with CRLF and a byte order mark passes', () => {
  const { edit, rules } = published();
  for (const name of Object.values(PUBLIC_FILES)) edit(name, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect(rules()).toEqual([]);
});

test("an auditor whose account is named like a word of the demo doesn't fail it", () => {
  expect(published().rules('codex')).toEqual([]);
});

test('the command prints the hash of the file with no CLI on PATH, and exits 1 once a file is gone', async () => {
  const { folder, read } = published();
  const audit = () =>
    execa(process.execPath, ['--import', 'tsx', 'scripts/demo-audit.ts', folder], { env: { PATH: '' }, reject: false });
  const manifestSha256 = createHash('sha256').update(read(PUBLIC_FILES.manifest)).digest('hex');
  expect(JSON.parse((await audit()).stdout)).toEqual({ status: 'PUBLICATION_OK', manifestSha256 });

  rmSync(join(folder, PUBLIC_FILES.receipt));
  expect(await audit()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('receipt.json is missing') });
});

test('a recording that fails the audit replaces nothing, and the message does not repeat the secret', () => {
  const { folder, read } = published();
  const before = readdirSync(folder).map(read);
  const manifest = sampleManifest();
  says('DB_PASSWORD=hunter2hunter2')(manifest);
  expect(() => publish(folder, manifest)).toThrow(/^(?!.*hunter2).*comparison\.opencode\.finalMessage holds/s);
  expect(readdirSync(folder).map(read)).toEqual(before);
});

test('the page says which kind of model answered, and shows an answer as text', () => {
  const manifest = sampleManifest();
  manifest.environment.model = 'live';
  says('<script>alert(1)</script>')(manifest);
  expect(demoPage(manifest)).toContain('live models');
  expect(demoPage(manifest)).not.toMatch(/scripted|<script/);
});
