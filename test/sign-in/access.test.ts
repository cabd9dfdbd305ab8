import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import { AGENTS, createRig, EXPIRED_MS, FRESH_MS } from './rig/rig.js';

const run = async (bench, agent, env = {}, args = {}) =>
  (await bench.startHub(env)).call('agent_run', { agent, prompt: 'Hello.', cwd: bench.repo, ...args });
const ANSWERED = { status: 'succeeded', sandbox: 'os' };

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(relative(dirname(path), target), path);
}

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void (server.close(), server.closeAllConnections()));
  return `http://127.0.0.1:${(server.address() as any).port}`;
}

describe.skipIf(lacks('bubblewrap'))('in the sandbox', () => {
  test.each(AGENTS)('%s saves a refreshed token through two links', async (agent) => {
    const rig = await createRig();
    const [real, between] = [join(rig.home, 'vault/login.json'), join(rig.home, 'dotfiles/login.json')];
    link(real, between);

    for (const args of [{}, WRITE]) {
      // Claude Code saves its login in place of the link, as it does by hand.
      rmSync(rig.loginFile(agent), { force: true });
      link(between, rig.loginFile(agent));
      rig.signIn(agent, EXPIRED_MS, real);
      expect(await run(rig, agent, { AGENT_ALLOW_WRITE: 'true' }, args)).toMatchObject(ANSWERED);
      expect(rig.isSignedIn(agent)).toBe(true);
    }
    expect(rig.tokens.requests.map(({ granted }) => granted)).toEqual([true, true]);
  });

  test("Claude Code finds a CA that only its settings' env names", async () => {
    const rig = await createRig();
    rig.signIn('claude', FRESH_MS);
    const noCa = { NODE_EXTRA_CA_CERTS: undefined, SSL_CERT_FILE: undefined, CLAUDE_CODE_MAX_RETRIES: '0' };
    expect((await run(rig, 'claude', noCa)).ok, 'control').toBe(false);

    rig.write(join(rig.home, '.claude/settings.json'), JSON.stringify({ env: { NODE_EXTRA_CA_CERTS: rig.caFile } }));
    expect(await run(rig, 'claude', noCa)).toMatchObject(ANSWERED);
  });

  test.each([
    ['claude', '.aws/config'],
    ['claude', 'company/aws config'],
    ['opencode', '.aws/config'],
  ])('%s signs Bedrock requests by a profile that its settings choose in %s', async (agent, configFile) => {
    const rig = await createRig();
    const signatures: string[] = [];
    const url = await serve((request, response) => {
      signatures.push(request.headers.authorization ?? '');
      response.writeHead(400, { 'content-type': 'application/json' }).end('{"message":"Scripted refusal."}');
    });
    const credentials = { Version: 1, AccessKeyId: 'MADEUPKEYID', SecretAccessKey: 'made-up' };
    rig.write(join(rig.home, 'keys/aws.json'), JSON.stringify(credentials));
    rig.write(join(rig.home, 'tools/company-login'), '#!/bin/sh\nexec cat "$HOME"/keys/aws.json\n', 0o755);
    const config = rig.write(join(rig.home, configFile), '[profile work]\ncredential_process = company-login\n');
    const env = {
      CLAUDE_CODE_USE_BEDROCK: '1',
      AWS_PROFILE: 'work',
      AWS_REGION: 'us-east-1',
      ANTHROPIC_BEDROCK_BASE_URL: url,
      AWS_EC2_METADATA_DISABLED: 'true',
      ...(configFile !== '.aws/config' && { AWS_CONFIG_FILE: config }),
    };
    rig.write(join(rig.home, '.claude/settings.json'), JSON.stringify({ env }));
    const provider = { options: { profile: 'work', region: 'us-east-1', endpoint: url }, models: { scripted: {} } };
    rig.write(
      join(rig.home, '.config/opencode/opencode.json'),
      JSON.stringify({ model: 'amazon-bedrock/scripted', provider: { 'amazon-bedrock': provider } }),
    );

    const PATH = `${join(rig.home, 'tools')}:${rig.env.PATH}`;
    const result = await run(rig, agent, { PATH, AWS_EC2_METADATA_DISABLED: 'true' });
    expect(result).toMatchObject({ sandbox: 'os', error: { message: expect.stringContaining('Scripted refusal') } });
    expect(signatures.at(-1)).toContain('Credential=MADEUPKEYID/');
  });

  test.each(['.config/anthropic', 'profiles'])('Claude Code refreshes a Console profile in %s', async (folder) => {
    const rig = await createRig();
    const { access, refresh, expiresAt } = rig.tokens.issue(EXPIRED_MS);
    const authentication = { type: 'user_oauth', client_id: 'made-up' };
    rig.write(join(rig.home, folder, 'configs/default.json'), JSON.stringify({ authentication }));
    const login = { access_token: access, refresh_token: refresh, expires_at: Math.floor(expiresAt / 1000) };
    const file = rig.write(join(rig.home, folder, 'credentials/default.json'), JSON.stringify(login), 0o600);

    const env = folder === 'profiles' ? { ANTHROPIC_CONFIG_DIR: join(rig.home, folder) } : {};
    expect(await run(rig, 'claude', env)).toMatchObject(ANSWERED);
    expect(rig.tokens.isUnspent(JSON.parse(readFileSync(file, 'utf8')).refresh_token)).toBe(true);
  });

  test('Claude Code refreshes a login in CLAUDE_SECURESTORAGE_CONFIG_DIR', async () => {
    const rig = await createRig();
    const file = join(rig.home, 'storage/.credentials.json');
    rig.signIn('claude', EXPIRED_MS, file);
    expect(await run(rig, 'claude', { CLAUDE_SECURESTORAGE_CONFIG_DIR: dirname(file) })).toMatchObject(ANSWERED);
    expect(rig.isSignedIn('claude', file)).toBe(true);
  });

  test("OpenCode installs a provider's package from the registry in ~/.npmrc", async () => {
    const bench = await createWorkbench();
    const manifest = { name: 'company-provider', version: '1.0.0', type: 'module', main: 'index.js' };
    bench.write(join(bench.root, 'package/package.json'), JSON.stringify(manifest));
    bench.write(join(bench.root, 'package/index.js'), PROVIDER_SOURCE);
    const packed = await execa('tar', ['cz', 'package'], {
      cwd: bench.root,
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    const url = await serve((request, response) => {
      const { pathname } = new URL(request.url ?? '', url);
      if (pathname === '/package.tgz') return void response.end(packed.stdout);
      if (pathname !== '/company-provider') return void response.writeHead(404).end('{}');
      const versions = { '1.0.0': { ...manifest, dist: { tarball: `${url}/package.tgz` } } };
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ name: manifest.name, 'dist-tags': { latest: '1.0.0' }, versions }));
    });
    bench.write(join(bench.home, '.npmrc'), `registry=${url}/\n`);
    const provider = { company: { npm: manifest.name, models: { model: {} } } };
    bench.configure({ opencode: { model: 'company/model', enabled_providers: ['company'], provider } });

    // Any other registry would be reached through this proxy, which is the same server.
    const result = await run(bench, 'opencode', { npm_config_offline: undefined, HTTPS_PROXY: url });
    expect(result).toMatchObject({ ...ANSWERED, finalMessage: 'Scripted by the package.' });
  });

  test.each(['claude', 'opencode'])("%s's model cannot read a file that is opened for signing in", async (agent) => {
    const bench = await createWorkbench();
    const file = bench.write(join(bench.home, 'company/token'), 'made-up-words\n');
    bench.model.play([{ read: file }, { grep: { pattern: 'made-up', path: dirname(file) } }, { text: 'Done.' }]);
    const seen = async (env) => {
      expect(await run(bench, agent, { COMPANY_TOKEN_FILE: file, ...env })).toMatchObject(ANSWERED);
      return bench.model.turns.at(-1)?.toolResults.map((result) => result.includes('made-up-words'));
    };
    expect(await seen({})).toEqual([false, false]);
    expect(await seen({ AGENT_CONFINE_READS: 'false' }), 'control').toEqual([true, true]);
  });

  test("Codex's commands read what AGENT_EXTRA_READS names", async () => {
    const bench = await createWorkbench();
    const files = ['sdk', 'private'].map((name) => bench.write(join(bench.home, name, 'file'), `in-${name}\n`));
    bench.model.play([{ shell: `cat ${files.join(' ')}` }, { text: 'Done.' }]);
    await run(bench, 'codex', { AGENT_EXTRA_READS: '~/sdk' });
    expect(
      bench.model.turns
        .at(-1)
        ?.toolResults.join()
        .match(/in-\w+/g),
    ).toEqual(['in-sdk']);
  });

  test.each([true, false])('name lookup survives a chain of links, with confineReads %s', async (confineReads) => {
    const bench = await createWorkbench();
    const etc = join(bench.root, 'etc');
    bench.write(join(bench.root, 'run/resolvconf/real.conf'), 'nameserver made-up\n');
    symlinkSync('real.conf', join(bench.root, 'run/resolvconf/resolv.conf'));
    bench.write(join(bench.root, 'var/lib/ca-certificates/pem/ca.pem'), 'made-up CA\n');
    symlinkSync('../run', join(bench.root, 'var/run'));
    mkdirSync(join(etc, 'ssl'), { recursive: true });
    symlinkSync('/var/run/resolvconf/resolv.conf', join(etc, 'resolv.conf'));
    symlinkSync('/var/lib/ca-certificates/pem', join(etc, 'ssl/certs'));

    const access = { confineReads, readable: [], writable: [], protected: [], hidden: [] };
    const script = `import { bubblewrap } from ${JSON.stringify(SANDBOX_MODULE)};
      import { execFileSync } from 'node:child_process';
      const [program, ...args] = bubblewrap('bwrap').prefix(${JSON.stringify(access)}, '/', '');
      execFileSync(program, [...args, 'cat', '/etc/resolv.conf', '/etc/ssl/certs/ca.pem'], { stdio: 'inherit' });`;
    const binds = ['etc', 'run', 'var'].flatMap((name) => ['--bind', join(bench.root, name), `/${name}`]);
    const node = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', script];
    const { stdout } = await execa('bwrap', ['--dev-bind', '/', '/', ...binds, '--', ...node]);
    expect(stdout).toBe('nameserver made-up\nmade-up CA');
  });
});

test('OpenCode config is read as OpenCode reads it, references first', async () => {
  const bench = await createWorkbench();
  const keys: string[] = [];
  const url = await serve((request, response) => {
    keys.push(`${request.headers.authorization} ${request.headers['x-team']}`);
    response.writeHead(400).end('{"error":{"message":"Scripted refusal."}}');
  });
  bench.write(join(bench.home, 'key'), 'from-file\n');
  bench.write(join(bench.home, 'limit'), '60000\n');
  bench.write(
    join(bench.home, '.config/opencode/opencode.json'),
    `{ // a comment with a " and {env:NOTHING}
      "model": "company/model",
      "provider": { "company": { "npm": "@ai-sdk/openai-compatible", "models": { "model": {} }, "options": {
        "baseURL": "${url}", "timeout": {env:LIMIT}, "chunkTimeout": {file:~/limit},
        "apiKey": "{file:{env:HOME}/key}", "headers": { "x-team": "{env:AGENT_TEAM}" } } } } }`,
  );
  const env = { LIMIT: '60000', AGENT_TEAM: 'blue' };
  await bench.runCli('opencode', ['run', '--title', 'plain'], { input: 'Hello.', env });
  await run(bench, 'opencode', env);
  expect(keys).toEqual(['Bearer from-file blue', 'Bearer from-file blue']);
});

test("Codex gets a withheld variable that the user's config names as a provider's key", async () => {
  const bench = await createWorkbench();
  bench.configure({ codex: 'model_providers.mock.env_key = "AGENT_COMPANY_KEY"\n' });
  expect((await run(bench, 'codex')).ok, 'control').toBe(false);
  expect((await run(bench, 'codex', { AGENT_COMPANY_KEY: 'made-up' })).ok).toBe(true);
});

const SANDBOX_MODULE = new URL('../../src/process/sandbox/bubblewrap.ts', import.meta.url).href;
const PROVIDER_SOURCE = `
const parts = [
  { type: 'text-start', id: '1' },
  { type: 'text-delta', id: '1', delta: 'Scripted by the package.' },
  { type: 'text-end', id: '1' },
  { type: 'finish', finishReason: { unified: 'stop' }, usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } } },
];
const doStream = async () => ({
  stream: new ReadableStream({ start: (stream) => (parts.forEach((part) => stream.enqueue(part)), stream.close()) }),
});
export const createCompany = () => ({
  languageModel: (modelId) => ({ specificationVersion: 'v3', provider: 'company', modelId, supportedUrls: {}, doStream }),
});
`;
