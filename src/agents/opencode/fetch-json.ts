import { EnvHttpProxyAgent, fetch } from 'undici';
import { asObject, type JsonObject } from '../../common/json.js';
import type { Cli } from '../agent.js';

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 4 * 1024 * 1024;

export async function fetchJson(
  url: string,
  headers: Record<string, string>,
  { env, signal }: Cli,
): Promise<JsonObject> {
  // Node's own fetch ignores the proxy variables.
  const noProxy = [env.no_proxy ?? env.NO_PROXY ?? [], 'localhost', '127.0.0.1'].flat().join(',');
  const dispatcher = new EnvHttpProxyAgent({ noProxy, maxResponseSize: MAX_BYTES, headersTimeout: TIMEOUT_MS });
  try {
    const response = await fetch(url, { headers, dispatcher, signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return asObject(await response.json());
  } finally {
    await dispatcher.destroy();
  }
}
