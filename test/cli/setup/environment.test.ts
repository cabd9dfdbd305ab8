import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { commandLine } from '../../../src/cli/setup/command-line.js';
import { readServer } from '../../../src/cli/setup/toml-server.js';
import { createWorkbench } from '../../support/workbench.js';

test('Codex forwards what sign-in needs by name, and other hosts are told of it', async () => {
  const bench = await createWorkbench();
  bench.write('../home/.codex/config.toml', '[model_providers.corp]\nname = "c"\nenv_key = "CORP_TOKEN"\n');
  bench.write('../home/.config/opencode/opencode.json', '{"provider":{"p":{"options":{"apiKey":"{env:GATEWAY}"}}}}');
  const ofProviders = 'AWS_CONFIG_FILE AZURE_TENANT_ID CLAUDE_CODE_SKIP_BEDROCK_AUTH COPILOT_GITHUB_TOKEN'.split(' ');
  const needed = [...ofProviders, 'https_proxy', 'GATEWAY', 'MINE'];
  const unrelated = ['CLAUDE_CODE_ENTRYPOINT', 'CODEX_SANDBOX', 'DATABASE_URL'];
  const variables = [...needed, ...unrelated, 'CORP_TOKEN'].map((name) => [name, 'its-value']);
  const env = { ...Object.fromEntries(variables), AGENT_PASS_ENV: 'MINE' };
  const { stdout } = await bench.cli(['setup', '--print', '--root', bench.repo], { env });

  const forwarded = JSON.parse(/^env_vars = (.*)/m.exec(stdout)![1]);
  const later = 'CLAUDE_CODE_USE_BEDROCK AWS_PROFILE CLOUD_ML_REGION CODEX_CA_CERTIFICATE SSL_CERT_DIR'.split(' ');
  expect(forwarded).toEqual(expect.arrayContaining([...needed, ...later, 'CORP_TOKEN', 'DBUS_SESSION_BUS_ADDRESS']));
  for (const word of [...unrelated, 'its-value']) expect(stdout).not.toContain(word);
  for (const name of needed) expect(/^A desktop host.*/m.exec(stdout)![0]).toContain(name);
});

test.for([
  ['CRLF', '# mine\r\nmodel = "m"\r\n'],
  ['a byte order mark and CRLF', '\ufeff# mine\r\nmodel = "m"\r\n'],
  ['mixed line endings', '# mine\nmodel = "m"\r\n'],
])('the lines of a config.toml with %s stay as they are', async ([, saved]) => {
  const bench = await createWorkbench();
  const file = bench.write('../home/.codex/config.toml', saved);
  const missing = { AGENT_CLAUDE_BIN: bench.outside + '/none', AGENT_OPENCODE_BIN: bench.outside + '/none' };
  expect((await bench.cli(['setup', 'codex', '--root', bench.repo], { env: missing })).exitCode).toBe(0);
  const text = readFileSync(file, 'utf8');
  expect(text.slice(0, saved.length)).toBe(saved);
  expect(text.slice(saved.length)).not.toMatch(/(?<!\r)\n/);
  expect(readServer(text.trim())).toMatchObject({ env: { AGENT_ALLOWED_ROOTS: bench.repo } });
});

test.each([
  ['linux', ["it's", '--', 'a b'], String.raw`x 'it'\''s' -- 'a b'`],
  [
    'win32',
    ['--', 'C:\\Program Files\\node.exe', 'C:\\a\\b.js'],
    String.raw`x "--" "C:\Program Files\node.exe" C:\a\b.js`,
  ],
  ['win32', ["O'Neil & co", 'a,b', '-a.b'], `x "O'Neil & co" "a,b" "-a.b"`],
  ['win32', ["C:\\$o's"], `x "C:\\$o's"\n  or, in PowerShell: x 'C:\\$o''s'`],
  ['win32', ['C:\\%a%b'], 'x "C:\\\\"^%"a"^%"b"\n  or, in PowerShell: x "C:\\%a%b"'],
] as const)('a command is printed for the shells of %s: %j', (platform, args, printed) => {
  expect(commandLine('x', [...args], platform)).toBe(printed);
});
