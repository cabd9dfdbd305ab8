import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readJson } from '../../../src/common/files.js';
import { createWorkbench } from '../../support/workbench.js';
import { testCertificates } from './certificates.js';
import { AGENTS, SUBSCRIPTIONS, type AgentName, type Subscriber } from './logins.js';
import { serveProviders } from './providers.js';
import { startProxy } from './proxy.js';
import { createTokenServer, FRESH_MS } from './token-server.js';

export { AGENTS, FRESH_MS, type AgentName };
export const EXPIRED_MS = -3_600_000;

export type Rig = Awaited<ReturnType<typeof createRig>>;

/**
 * A workbench whose CLIs can reach a model only by subscription, through a company proxy whose CA lies in the home
 * folder. Its `env` holds the proxy's variables. OpenCode speaks Codex's API here, so it plays the script of `codex`.
 */
export async function createRig(test: Parameters<typeof createWorkbench>[0] = { onTestFinished }) {
  const bench = await createWorkbench(test);
  const tokens = createTokenServer();
  const seen: string[] = [];
  const proxy = await startProxy(serveProviders(tokens, bench.model.url, seen));
  test.onTestFinished(() => proxy.close());

  const caFile = bench.write(join(bench.home, 'company', 'ca.pem'), testCertificates().ca);
  Object.assign(bench.env, {
    HTTPS_PROXY: proxy.url,
    NO_PROXY: '127.0.0.1,localhost',
    NODE_EXTRA_CA_CERTS: caFile,
    SSL_CERT_FILE: caFile,
    NO_BROWSER: 'true',
  });
  for (const { configFile, config } of Object.values(SUBSCRIPTIONS)) bench.write(join(bench.home, configFile), config);
  const loginFile = (agent: Subscriber) => join(bench.home, SUBSCRIPTIONS[agent].loginFile);

  return {
    ...bench,
    tokens,
    caFile,
    proxyUrl: proxy.url,
    /** Every request that came through the proxy, as "METHOD host/path". */
    seen,
    loginFile,
    /** Stores a login whose access token expires after so long: `EXPIRED_MS`, `FRESH_MS` or anything between. */
    signIn(agent: Subscriber, expiresInMs: number, file = loginFile(agent)) {
      const issued = tokens.issue(expiresInMs);
      bench.write(file, JSON.stringify(SUBSCRIPTIONS[agent].login(issued)), 0o600);
      return issued;
    },
    /** Whether the stored refresh token is one that the server still takes. */
    isSignedIn: (agent: Subscriber, file = loginFile(agent)) =>
      tokens.isUnspent(SUBSCRIPTIONS[agent].refreshTokenIn(readJson(file))),
    /** One turn of the real CLI, with no hub around it. */
    runPlainTurn: (agent: Subscriber, options: Parameters<typeof bench.runCli>[2] = {}) =>
      bench.runCli(agent, SUBSCRIPTIONS[agent].plainTurn, { input: 'Hello.', ...options }),
  };
}
