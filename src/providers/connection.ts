import { Agent, EnvHttpProxyAgent, fetch as undiciFetch, type Dispatcher } from 'undici';
import { HubError, messageOf } from '../common/errors.js';
import { asObject, asString } from '../common/json.js';
import { unquote, type Env } from '../config/setting.js';
import { NAME, VERSION } from '../package.js';
import { notAReply, ProviderFailure } from './failure.js';
import type { ApiTarget, Attempt } from './types.js';

export const MAX_REPLY_BYTES = 32 * 1024 * 1024;
const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|\[::1\])$/;

/** The key, the deadline and the retries are the hub's. The placeholder keeps an SDK from looking for a key, and is never sent. */
export const SDK_OPTIONS = { apiKey: 'unused', maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: 'off' } as const;

/** Gives `use` a connection to the target's endpoint, and closes it afterwards. */
export async function withConnection<Result>(
  env: Env,
  target: ApiTarget,
  signal: AbortSignal,
  use: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  const dispatcher = dispatcherFor(env, target.baseUrl);
  // The SDKs replace whatever `fetch` throws with an error of their own, so the original is kept here.
  let fetchError: unknown;
  const fetch: Attempt['fetch'] = async (url, init) => {
    fetchError = undefined;
    try {
      const response = await undiciFetch(url as string, {
        method: init?.method,
        body: init?.body as string | undefined,
        // The SDKs add headers from the environment that were meant for other hosts, so none of theirs is passed on.
        headers: headersFor(target),
        redirect: 'manual',
        dispatcher,
        signal,
      });
      // The SDKs are handed the platform's own class, which undici's is not.
      if (response.ok) return new Response(response.body, { status: response.status, headers: [...response.headers] });
      throw new ProviderFailure(target, await response.text(), response);
    } catch (error) {
      fetchError = error;
      throw error;
    }
  };
  const unwrap = (error: unknown): never => {
    throw fetchError ?? error;
  };

  try {
    return await use({ env, target, fetch, signal, unwrap });
  } catch (error) {
    throw error instanceof HubError ? error : transportFailure(target, error);
  } finally {
    await dispatcher.destroy();
  }
}

/** The hub's deadline is the only one: Node's own fetch would give up after 300 s, and ignores proxy variables. */
export function dispatcherFor(env: Env, baseUrl: string): Dispatcher {
  const options = { headersTimeout: 0, bodyTimeout: 0, maxResponseSize: MAX_REPLY_BYTES };
  if (LOOPBACK.test(new URL(baseUrl).hostname)) return new Agent(options);
  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: proxyUrl(env, 'HTTP_PROXY'),
    httpsProxy: proxyUrl(env, 'HTTPS_PROXY'),
    noProxy: env.no_proxy ?? env.NO_PROXY,
  });
}

/** Like curl, it takes the name in lower case first, and a bare host:port. */
function proxyUrl(env: Env, name: string): string {
  const typed = unquote(env[name.toLowerCase()] ?? env[name]);
  const url = typed === '' || typed.includes('://') ? typed : `http://${typed}`;
  if (url === '' || (URL.canParse(url) && /^(?:https?|socks5?):/i.test(url))) return url;
  throw new HubError('invalid_setting', `${name} is not the URL of an HTTP or SOCKS5 proxy.`);
}

function headersFor({ provider, apiKey }: ApiTarget): Record<string, string> {
  return {
    'content-type': 'application/json',
    'user-agent': `${NAME}/${VERSION}`,
    ...(provider === 'anthropic' && { 'anthropic-version': '2023-06-01' }),
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
}

function transportFailure(target: ApiTarget, error: unknown): HubError {
  const { host } = new URL(target.baseUrl);
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  // With several addresses for one name, the cause is an AggregateError with a code and no message.
  const code = asString(asObject(cause).code);
  if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') {
    return new HubError('provider_error', `${host} sent more than ${MAX_REPLY_BYTES} bytes.`, 'Check the base URL.');
  }
  if (error instanceof SyntaxError) return notAReply(target, `broken JSON (${error.message})`);
  const hint = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code ?? '')
    ? "Put your company's certificate authority in NODE_EXTRA_CA_CERTS."
    : undefined;
  return new HubError(
    'model_unreachable',
    `The connection to ${host} failed: ${messageOf(cause) || (code ?? '')}`,
    hint,
  );
}
