import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { byHand, runCopilot, tampered, UNSANDBOXED } from '../matrix/copilot-bench.js';
import { LAYERS } from '../matrix/marks.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

const MODEL = {
  id: 'gpt-5-mini',
  name: 'Mock',
  model_picker_enabled: true,
  policy: { state: 'enabled' },
  supported_endpoints: ['/chat/completions'],
  capabilities: {
    family: 'gpt-5-mini',
    type: 'chat',
    supports: { tool_calls: true, streaming: true },
    limits: { max_prompt_tokens: 100_000, max_context_window_tokens: 128_000, max_output_tokens: 4000 },
  },
};

/** A workbench whose Copilot CLI signs in to a GitHub on loopback, which takes each token that has "good" in it. */
async function withGitHub() {
  const bench = await createWorkbench();
  const modelTokens: string[] = [];
  const server = createServer(async (request, response) => {
    const token = request.headers.authorization?.split(' ')[1] ?? '';
    const send = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    if (!token.includes('good')) return send(401, { message: 'Bad credentials' });
    if (request.url === '/copilot_internal/user')
      return send(200, {
        login: 'octo',
        copilot_plan: 'individual',
        chat_enabled: true,
        cli_enabled: true,
        endpoints: { api: url },
      });
    if (request.url === '/models') return send(200, { data: [MODEL] });
    if (request.url !== '/chat/completions') return send(404, {});
    modelTokens.push(token);
    const body = Buffer.concat(await request.toArray());
    const reply = await fetch(`${bench.model.url}/copilot/v1/chat/completions`, { method: 'POST', body });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') }).end(await reply.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;

  // The mock serves no tunnel, so as a proxy it turns down whatever else Copilot CLI would reach.
  Object.assign(bench.env, {
    COPILOT_OFFLINE: 'false',
    COPILOT_DEBUG_GITHUB_API_URL: url,
    COPILOT_API_URL: url,
    HTTPS_PROXY: url,
    NO_PROXY: '127.0.0.1',
  });
  const folder = join(bench.home, '.copilot');
  rmSync(join(folder, 'providers.json'));
  bench.write(
    join(folder, 'settings.json'),
    '\uFEFF{\r\n// Mine\r\n"model": "gpt-5-mini", "storeTokenPlaintext": true,\r\n}',
  );
  const logIn = (token) => bench.runCli('copilot', ['login', '--with-token'], { input: token });
  const loginCheck = async (env = {}) => {
    const others = ['CODEX', 'OPENCODE', 'CLAUDE', 'GEMINI'].map((name) => [
      `AGENT_${name}_BIN`,
      join(bench.root, 'none'),
    ]);
    const { stdout } = await bench.cli(['doctor', '--json'], { env: { ...Object.fromEntries(others), ...env } });
    return JSON.parse(stdout).checks.find(({ name }) => name === 'copilot login');
  };
  return { bench, modelTokens, logIn, loginCheck, file: join(folder, 'config.json') };
}

describe.skipIf(lacks('shellInClis'))('the real Copilot CLI', () => {
  test("signs in by its stored login under each layer, and leaves the user's file alone", async () => {
    const { bench, modelTokens, logIn, loginCheck, file } = await withGitHub();
    expect((await runCopilot(bench)).error).toMatchObject({
      code: 'not_logged_in',
      kind: 'auth',
      hint: expect.stringContaining('copilot login'),
    });
    expect(await loginCheck()).toMatchObject({ status: 'warn' });
    await logIn('gho_good1');
    const stored = readFileSync(file, 'utf8');
    for (const { sandbox, ...env } of LAYERS)
      expect(await runCopilot(bench, env)).toMatchObject({ ok: true, sandbox, model: 'gpt-5-mini', warnings: [] });
    expect(modelTokens).toEqual(LAYERS.map(() => 'gho_good1'));
    expect(await loginCheck()).toMatchObject({ status: 'ok' });
    expect([
      readFileSync(file, 'utf8'),
      readdirSync(bench.tmp).filter((name) => name !== 'node-compile-cache'),
    ]).toEqual([stored, []]);

    bench.model.play([{ status: 402, body: { error: { code: 'quota_exceeded', message: 'You have no credits.' } } }]);
    expect((await runCopilot(bench)).error).toMatchObject({ code: 'rate_limited', kind: 'quota' });
    bench.write(file, stored.replaceAll('good1', 'revoked'));
    expect((await runCopilot(bench)).error).toMatchObject({ code: 'not_logged_in', kind: 'auth' });
  });

  test("hands a token that changed in a run, and nothing else, back to the user's own CLI", async () => {
    const { bench, modelTokens, logIn, file } = await withGitHub();
    await logIn('gho_good1');
    // Copilot CLI never renews a GitHub token by itself, so the run logs in anew, while the user trusts a folder.
    const change = `const [copy, own] = [env.COPILOT_HOME + '/config.json', ${JSON.stringify(file)}];
      const add = (path, text) => fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace('{', '{' + text));
      add(own, '"trustedFolders": ["/by-user"],');
      add(copy, '"trustedFolders": ["/by-run"],');
      spawnSync('copilot', ['login', '--with-token'], { input: 'gho_good2' })`;
    expect(await runCopilot(bench, { ...UNSANDBOXED, ...tampered(bench, change) })).toMatchObject({ ok: true });
    const text = readFileSync(file, 'utf8');
    expect(text.match(/\/by-\w+|^\/\/ User settings/gm)).toEqual(['// User settings', '/by-user']);
    await byHand(bench);
    expect(modelTokens).toEqual(['gho_good2', 'gho_good2']);
  });

  test.skipIf(lacks('bubblewrap'))('gets a token that the sandbox hides, as that of gh', async () => {
    const { bench, modelTokens } = await withGitHub();
    const hidden = bench.write(join(bench.home, '.config/gh/token'), 'gho_good3\n');
    const gh = bench.write(
      join(bench.root, 'tools/gh'),
      `#!/bin/sh\n[ "$1 $2" = "auth token" ] && cat ${hidden}\n`,
      0o755,
    );
    const result = await runCopilot(bench, { PATH: join(gh, '..') + delimiter + bench.env.PATH });
    expect(result).toMatchObject({ ok: true, sandbox: 'os' });
    expect(modelTokens).toEqual(['gho_good3']);
  });
});
