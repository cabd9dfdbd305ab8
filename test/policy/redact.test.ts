import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createRedactor, redactDeep } from '../../src/policy/redact.js';

const redact = createRedactor({
  MY_API_KEY: '"plain-words-only"',
  PATH: '/usr/local/bin',
  SHORT_TOKEN: 'mock',
  SORT_KEY: 'created_at',
});
// Made up, and put together here so that no scanner takes this file for a leak.
const body = 'A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8';
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

const SECRETS = [
  ...[
    'sk-',
    'sk-ant-api03-',
    'sk-or-v1-',
    'sk_live_',
    'ghp_',
    'github_pat_',
    'glpat-',
    'xoxb-',
    'AIza',
    'npm_',
    'hf_',
  ].map((prefix) => `key ${prefix}${body}.`),
  `id AKIA${body.toUpperCase().slice(0, 16)}`,
  `eyJ${body}.eyJ${body}.${body}`,
  `Authorization: Basic ${body}==`,
  `curl -H "X: Bearer ${body}"`,
  `postgres://user:${body}@db.example/app`,
  `https://example.test/?access_token=${body}&x=1`,
  `DB_PASSWORD=${body}`,
  `mysql --password ${body} --host db`,
  `tool --github-token ${body}`,
  `Cookie: theme=dark; session=${body}`,
  `export AWS_SECRET_ACCESS_KEY="${body}/+x"`,
  `password: ${body}`,
  `const apiKey = '${body}';`,
  `{"client_secret": "${body}"}`,
  JSON.stringify(JSON.stringify({ token: body })),
  JSON.stringify(`line\nsk-${body}`),
  `-sk-${body}`,
  `${pem('BEGIN')}\n${body}\n${body}\n${pem('END')}`,
  `1: ${pem('BEGIN')}\n2: ${body}`,
];

test.each(SECRETS)('removes the secret from %s', (text) => {
  expect(redact(text)).toContain('[REDACTED]');
  expect(redact(text).toLowerCase()).not.toContain(body.slice(0, 12).toLowerCase());
});

test.each([
  ['it is plain-words-only, see', 'it is [REDACTED], see'],
  ['DB_PASSWORD=hunter', 'DB_PASSWORD=[REDACTED]'],
  ['"client_secret": "abcdefghijklmnop"', '"client_secret": "[REDACTED]"'],
  ['password = "correct"', 'password = "[REDACTED]"'],
])('turns %s into %s', (text, expected) => expect(redact(text)).toBe(expected));

test.each([
  'token = getToken()',
  'const token = await fetchToken2(user);',
  'password: string;',
  'token: Base64String',
  'secret = base64Secret',
  'apiKey: process.env.OPENAI_API_KEY,',
  'API_TOKEN=${API_TOKEN}',
  'API_TOKEN=$TOKEN',
  'const SECRET=config.secret',
  'if (token === "identifier") return;',
  'token = tokens[index1]',
  'password = request.form["password"]',
  'label = { password: "Enter your password" }',
  'MAX_TOKENS=4096',
  'MAX_TOKEN=4096',
  'CSRF_TOKEN = "csrf_token"',
  'ORDER BY created_at',
  'pass --token instead, or --password $DB_PASSWORD1',
  'cookie: `session=${sessionIdentifier1}`',
  'Authorization: `Bearer ${token}`',
  'a task-runner-with-a-long-name-2024 and sk-learn-compatible-estimators',
  'https://example.test:8080/a@b postgres://user:${PASSWORD}@db',
  `if (text.startsWith('${pem('BEGIN')}')) parse(text);`,
  'commit 6fa5aac24af75949a6a6807fdd82b4cc45428079 in /usr/local/bin by mock',
])('leaves %s as it is', (code) => expect(redact(code)).toBe(code));

test('is idempotent', () => {
  const piece = fc.oneof(
    fc.constantFrom(...SECRETS, 'token', '=', '"', ' ', '\n', ':', '[REDACTED]', '@', '://'),
    fc.string(),
  );
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const once = redact(pieces.join(''));
    expect(redact(once)).toBe(once);
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});

test.each([
  'a',
  'sk-',
  'eyJaaaaaaaaa.',
  'token=',
  'token="',
  '://a:',
  pem('BEGIN'),
  'Bearer ',
  'cookie:=a',
  '--a-',
  '--token ',
  'token=a.a.a.',
  ' ',
])('gets through 4 MB of %j, which a quadratic pattern would not', (unit) =>
  expect(redact(`${unit.repeat(4e6 / unit.length)}\n ghp_${body}`)).not.toContain(body),
);

test('redacts a JSON value by content and by field name, at any depth', () => {
  const deep = JSON.parse(`${'['.repeat(5000)}"ghp_${body}"${']'.repeat(5000)}`);
  const redacted = redactDeep(redact, { input_tokens: 5, list: [`ghp_${body}`], password: 'two words', deep });
  expect(redacted).toMatchObject({ input_tokens: 5, list: ['[REDACTED]'], password: '[REDACTED]' });
  expect(JSON.stringify(redacted)).not.toContain(body);
});
