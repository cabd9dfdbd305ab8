import { createHash, generateKeyPairSync } from 'node:crypto';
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
  pem('END'),
  `${pem('BEGIN')}\n${body}\nab `,
  'MIIEvQIBADANBgkqhkiG9w0BAQEFAASC ',
  '```\n[',
])('gets through 4 MB of %j, which a quadratic pattern would not', (unit) =>
  expect(redact(`${unit.repeat(4e6 / unit.length)}\n ghp_${body}`)).not.toContain(body),
);

test('redacts a JSON value by content and by field name, at any depth', () => {
  const deep = JSON.parse(`${'['.repeat(5000)}"ghp_${body}"${']'.repeat(5000)}`);
  const redacted = redactDeep(redact, { input_tokens: 5, list: [`ghp_${body}`], password: 'two words', deep });
  expect(redacted).toMatchObject({ input_tokens: 5, list: ['[REDACTED]'], password: '[REDACTED]' });
  expect(JSON.stringify(redacted)).not.toContain(body);
});

test.each([
  'type={show ? "password" : "text"}',
  'type={show?"password":"text"}',
  "{visible ? 'Hide password' : 'Show'}",
  "password: 'required|min:8'",
  "password: 'required,min=8'",
  '"generate-password": "^1.7.1"',
  '"passport-token": "1.2.3-beta.1"',
  '"password": "Passwort", "newPassword": "Contraseña", "oldPassword": "密码不能为空"',
  '"forgotPassword": "Forgot?", "currentPassword": "Current"',
  '"password": "string"',
  'privateKey: Ed25519PrivateKey, token: bytes32',
  'type ArrowToken = ArrowToken$1;',
  'UPDATE users SET password = :password1, token = $2 WHERE a.secret=b1.secret',
  '--color-token: #ff00aa;',
  "RESET_PASSWORD = 'auth/RESET_PASSWORD', FORGOT_PASSWORD: '/forgot-password'",
  "API_KEY: 'X-API-Key', password: 'input[name=password]'",
  'log("PASSWORD=" + password + " was set")',
  'Authorization: Bearer YOUR_ACCESS_TOKEN',
  'http://localhost:3000?email=a@b.example',
  'data/secret=v2/part-0001.parquet on feature/sk-1042-fix-the-login-page',
  `const BEGIN = '${pem('BEGIN')}';\nreturn parseTheEncodedPrivateKeyBlock(src/keys/loading/fromEnvironment);\nconst END = '${pem('END')}';`,
])('takes %s for code', (code) => {
  expect(redact(code)).toBe(code);
  expect(redact(JSON.stringify({ code }))).toBe(JSON.stringify({ code }));
});

test('a value from the environment that is a word or a path counts only where it is given as a password', () => {
  const redact = createRedactor({
    POSTGRES_PASSWORD: 'postgres',
    DB_PASSWORD: 'password',
    APP_SECRET: 'development',
    OTHER_SECRET: 'my-project',
    SSH_PRIVATE_KEY: '/home/me/.ssh/deploy',
    MAIL_PASSWORD: 'qhzvkeowlpxnutra',
  });
  const plain = 'db/postgres.js, my-project/a.js and /home/me/.ssh/deploy: { password: password } in development';
  expect(redact(plain)).toBe(plain);
  expect(redact('qhzvkeowlpxnutra or my-project')).toBe('[REDACTED] or [REDACTED]');
  for (const form of ['password: %', 'PGPASSWORD=%', 'postgres://postgres:%@db', '--password %', 'the password is %.'])
    expect(redact(form.replace('%', 'postgres'))).toBe(form.replace('%', '[REDACTED]'));
});

const WRAPPINGS: Record<string, (lines: string[]) => string> = {
  'a file': (lines) => lines.join('\r\n'),
  'a diff': (lines) => lines.map((line) => `+${line}`).join('\n'),
  'numbered lines': (lines) => lines.map((line, index) => `${index + 8}\t${line}`).join('\n'),
  'the output of grep': (lines) => lines.map((line, index) => `keys/a.txt:${index}:${line}`).join('\n'),
  'joined strings': (lines) => lines.map((line) => `  "${line}\\n" +`).join('\n'),
  calls: (lines) => lines.map((line) => `text.append("${line}\\n");`).join('\n'),
  'one line': (lines) => lines.join(' '),
  JSON: (lines) => JSON.stringify({ key: lines.join('\n') }).replaceAll('+', '\\u002B'),
  'JSON amid prose': (lines) => `See ${JSON.stringify(lines.join('\n')).replaceAll('/', '\\/')}`,
  'a notebook': (lines) => JSON.stringify({ source: lines.map((line) => `${line}\n`) }, null, 1),
};

test.each(Object.entries(WRAPPINGS))('removes the body of a key in %s, and keeps every line', (_, wrap) => {
  const armors = [[], ['Proc-Type: 4,ENCRYPTED', `DEK-Info: AES-128-CBC,${'0F'.repeat(16)}`, ''], ['Version: 2', '']];
  for (let seed = 0; seed < 150; seed++) {
    const bytes = createHash('shake256', { outputLength: 100 + seed }).update(String(seed));
    const lines = bytes.digest('base64').match(/.{1,64}/g);
    const edge = seed % 3 === 2 ? (word) => `-----${word} PGP PRIVATE KEY BLOCK-----` : pem;
    const whole = [edge('BEGIN'), ...armors[seed % 3], ...lines, edge('END')];
    for (const text of [wrap(whole), wrap(whole.slice(-3))]) {
      const redacted = redact(text);
      for (const part of lines.join(' ').match(/[A-Za-z\d]{8}/g)) expect(redacted).not.toContain(part);
      expect(redacted.split('\n')).toHaveLength(text.split('\n').length);
    }
  }
});

test('knows the body of a private key without its header, and leaves a public key', () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  expect(redact(privateKey.export({ type: 'pkcs8', format: 'der' }).toString('base64'))).toBe('[REDACTED]');
  const open = publicKey.export({ type: 'spki', format: 'pem' }).toString();
  expect(redact(open)).toBe(open);
});

test('a JSON document, bare or fenced, keeps its shape and loses its secrets', () => {
  const piece = fc.constantFrom(...SECRETS, pem('BEGIN'), pem('END'), 'PASSWORD=', 'http://h:1', 'a@b', '"', '\\');
  const text = fc.array(piece, { maxLength: 3 }).map((pieces) => pieces.join(' '));
  const leaf = fc.oneof(text, fc.integer(), fc.boolean());
  const key = fc.constantFrom('password', 'API_TOKEN', 'url', 'detail', 'cookie');
  const document = fc.array(fc.dictionary(key, fc.oneof(leaf, fc.array(leaf, { maxLength: 3 }))), { maxLength: 3 });
  const shape = (json) => JSON.stringify(JSON.parse(json, (_, value) => (typeof value === 'string' ? '' : value)));
  const property = fc.property(document, fc.constantFrom(0, 2), (value, indent) => {
    const json = JSON.stringify(value, null, indent);
    const fenced = redact(`Here:\n\`\`\`json\n${json}\n\`\`\`\nDone.`).split(/```(?:json)?/)[1];
    for (const redacted of [redact(json), fenced]) {
      expect(shape(redacted)).toBe(shape(json));
      expect(redacted).not.toContain(body);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('a path in a field stays, but a command or a URL in the same field does not', () => {
  const path = `fixtures/ghp_${body}.json`;
  const paths = { file: path, cwd: `/a b/${path}`, changedFiles: [path], tools: [{ target: path }] };
  expect(redactDeep(redact, paths)).toEqual(paths);
  expect(redact(JSON.stringify(paths))).toBe(JSON.stringify(paths));
  for (const target of [`https://h.example/a?token=${body}`, `/bin/curl --token ${body}`, `ghp_${body}`])
    expect(redactDeep(redact, { target }).target).not.toContain(body);
});

test.each([
  ['mysql -u root -p%', 'wintermute'],
  ['curl -u root:% host', 'wintermute'],
  ['connect("root", "%")', 'wintermute'],
  ['<password>%</password>', 'wintermute'],
  ['postgres://u:%@h/db', '12345#abcXyz'],
  ['password="%"', '+Xk29fjQpz81='],
  ['VAULT_TOKEN=%', `hvs.${body}`],
  ['use %', `dp.st.prod.${body}abcd`],
  ['use %', `M${body.slice(0, 23)}.Gh12ab.${body}`],
])('finds the secret in %s', (form, secret) => {
  expect(createRedactor({ DB_PASSWORD: 'wintermute' })(form.replace('%', secret))).toBe(
    form.replace('%', '[REDACTED]'),
  );
});

test.each(['db/app_prod1/schema.sql', 'src/sk-learn-pipeline-v2-Final.py'])('leaves the path %s', (path) => {
  expect(createRedactor({ X_PASSWORD: 'app_prod1' })(`${path} has app_prod1`)).toBe(`${path} has [REDACTED]`);
});
