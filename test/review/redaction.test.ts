import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { REDACTION_WARNING } from '../../src/policy/redact.js';
import { createWorkbench, type Workbench } from '../support/workbench.js';
import { commitAll, inspect } from './inspect.js';
import { UNEXAMINED } from './shop.js';

const edge = (word: string) => `-----${word} PRIVATE KEY-----`;
const finding = (file, line, quote, more = {}) => ({
  file,
  line,
  quote,
  title: quote,
  detail: '',
  severity: 'low',
  ...more,
});
const answerOf = (findings) => JSON.stringify({ verdict: 'request_changes', summary: 'No.', findings });

function storedText(bench: Workbench) {
  const entries = readdirSync(bench.stateDir, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'))
    .join();
}

it('keeps every finding, path and line of code that only looks like a secret, and warns of nothing', async () => {
  const bench = await createWorkbench();
  const code = [
    `const BEGIN = '${edge('BEGIN')}';`,
    'eval(decodeTheEmbeddedPrivateKeyMaterial(input));',
    'const type = show ? "password" : "text";',
    `const END = '${edge('END')}';`,
  ];
  bench.write('db/postgres.js', `${code.join('\n')}\n`);
  const findings = code.map((quote, index) => finding('db/postgres.js', index + 1, quote));
  bench.model.play('codex', [{ text: answerOf(findings) }]);
  const hub = await bench.startHub({ ...UNEXAMINED, POSTGRES_PASSWORD: 'postgres' });
  const result = await hub.call('agent_review', { cwd: bench.repo, agents: ['codex'] });

  expect(result).toMatchObject({ warnings: [], findings: findings.map((each) => ({ ...each, citation: 'verified' })) });
  for (const line of code) expect(bench.model.turns[0].prompt).toContain(`+${line}`);
});

it('checks a quote that holds the marker or the secret, after a repair too, and lets the secret out nowhere', async () => {
  const bench = await createWorkbench();
  const password = 'Tr0ub4dor-and-3';
  bench.write('db.js', `const password = '${password}';\nconnect();\n`);
  const findings = [
    finding('db.js', 1, `const password = '${password}';`, { detail: `Anyone can log in with ${password} now.` }),
    finding('db.js', 1, "const password = '[REDACTED]';"),
    finding('db.js', 1, password),
  ];
  bench.model.play(({ prompt }) => ({
    text: prompt.includes('could not be read') ? answerOf(findings) : `I saw ${password}.`,
  }));
  const hub = await bench.startHub({ ...UNEXAMINED, AGENT_DEBUG: 'true' });
  const progress = [];
  const onProgress = ({ message }) => progress.push(message);
  const result = await hub.call('agent_review', { cwd: bench.repo, agents: ['codex'] }, { onProgress });

  expect(result.findings.map(({ citation }) => citation)).toEqual(['verified', 'verified', 'verified']);
  expect(result.findings[0].detail).toBe('Anyone can log in with [REDACTED] now.');
  expect(result.warnings).toEqual([expect.stringContaining('In the diff that reviewers got'), REDACTION_WARNING]);
  expect(bench.model.turns[0].prompt).not.toContain(password);
  expect(JSON.stringify([result, progress, hub.stderr(), storedText(bench)])).not.toContain(password);
});

it('hides the end of a key in the context of a hunk, and replaces a quote of part of it', async () => {
  const bench = await createWorkbench();
  const body = createHash('shake256', { outputLength: 500 })
    .digest('base64')
    .match(/.{1,64}/g);
  const file = (last: string) => ['const key = `', edge('BEGIN'), ...body, `${edge('END')}\`;`, last, ''].join('\n');
  bench.write('k.js', file('old();'));
  commitAll(bench);
  bench.write('k.js', file('changed();'));
  const { diff, checked } = await inspect(bench, {}, [['k.js', 4, body[1].slice(5, 30)]]);
  expect(checked).toMatchObject([{ citation: 'verified', line: 4, quote: expect.stringContaining('[REDACTED]') }]);
  for (const line of body) expect(diff + JSON.stringify(checked)).not.toContain(line.slice(5, 20));
  expect(diff).toContain('+changed();');
});
