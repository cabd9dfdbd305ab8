import { isIP } from 'node:net';
import { choice, flag, integer, list } from './setting-parsers.js';
import { setting, type SettingValues } from './setting.js';

const MIN_TOKEN_LENGTH = 16;

/** Each way of switching the listener on has its own usual port. */
export const DEFAULT_PORTS = { alone: 8787, besideStdio: 3333 } as const;

export const HTTP_SETTINGS = {
  transport: setting({
    name: 'ADVISOR_TRANSPORT',
    parse: choice('stdio', 'http'),
    default: 'stdio',
    help: 'With http, the hub serves Streamable HTTP instead of stdio.',
  }),
  http: setting({
    name: 'MCP_HTTP',
    parse: flag,
    default: false,
    help: 'Serves Streamable HTTP in addition to stdio.',
  }),
  stdio: setting({
    name: 'MCP_STDIO',
    parse: flag,
    default: true,
    help: 'With false and MCP_HTTP=true, the hub serves only HTTP.',
  }),
  agents: setting({
    name: 'AGENT_HTTP_AGENTS',
    parse: flag,
    default: false,
    help: 'Offers the agent tools over HTTP, and lets a CLI give advice there. Whoever holds the token can then use your logins and read the allowed roots.',
  }),
  host: setting({
    name: 'ADVISOR_HTTP_HOST',
    parse: bindAddress,
    default: '127.0.0.1',
    help: 'The address to listen on.',
  }),
  port: setting<number | undefined>({
    name: 'ADVISOR_HTTP_PORT',
    aliases: ['MCP_HTTP_PORT'],
    parse: integer(0, 65_535),
    default: undefined,
    defaultText: `${DEFAULT_PORTS.alone}; ${DEFAULT_PORTS.besideStdio} with MCP_HTTP`,
    help: 'The port to listen on. With 0 the hub picks a free port and logs it.',
  }),
  path: setting({
    name: 'ADVISOR_HTTP_PATH',
    parse: endpointPath,
    default: '/mcp',
    help: 'The path of the MCP endpoint. The same endpoint is always served at /sse too.',
  }),
  token: setting<string | undefined>({
    name: 'ADVISOR_HTTP_TOKEN',
    parse: bearerToken,
    default: undefined,
    secret: true,
    help: `The bearer token that clients must send. It needs at least ${MIN_TOKEN_LENGTH} characters.`,
  }),
  allowUnauthenticatedLoopback: setting({
    name: 'ADVISOR_HTTP_ALLOW_UNAUTHENTICATED_LOOPBACK',
    parse: flag,
    default: false,
    help: 'Lets the hub listen on loopback without a token. Every program and user on the machine can then call it.',
  }),
  allowedHosts: setting<string[]>({
    name: 'ADVISOR_HTTP_ALLOWED_HOSTS',
    parse: list((typed) => parseAddress(typed).hostname),
    default: [],
    help: 'Comma-separated hostnames that the Host header may name, besides localhost. If the list is empty and a token is set, any name is allowed.',
  }),
  allowedOrigins: setting<string[]>({
    name: 'ADVISOR_HTTP_ALLOWED_ORIGINS',
    parse: list(originPattern),
    default: [],
    help: 'Comma-separated browser origins that get CORS headers. Each is a hostname, a whole origin, or an extension scheme such as moz-extension://*.',
  }),
  maxBodyBytes: setting({
    name: 'ADVISOR_HTTP_MAX_BODY_BYTES',
    parse: integer(1, 2 ** 28),
    default: 1_048_576,
    help: 'The largest request body, in bytes. A larger one is refused with 413.',
  }),
  maxConcurrentRequests: setting({
    name: 'ADVISOR_HTTP_MAX_CONCURRENT_REQUESTS',
    parse: integer(1),
    default: 8,
    help: 'How many requests are served at once. Further ones are refused with 503.',
  }),
  requestsPerMinute: setting({
    name: 'ADVISOR_HTTP_REQUESTS_PER_MINUTE',
    parse: integer(1),
    default: 120,
    help: 'How many requests one client address may make in a minute. Further ones are refused with 429.',
  }),
  trustProxy: setting({
    name: 'ADVISOR_HTTP_TRUST_PROXY',
    parse: flag,
    default: false,
    help: "Takes the client's address from the last entry of X-Forwarded-For. Set it only if nothing but your proxy can reach the hub.",
  }),
  clientTimeoutSeconds: setting({
    name: 'ADVISOR_HTTP_CLIENT_TIMEOUT_SECONDS',
    parse: integer(1, 3600),
    default: 30,
    help: 'The hub drops a client that takes this long to send its request, or stops reading for this long. A call itself may take longer.',
  }),
  drainSeconds: setting({
    name: 'ADVISOR_HTTP_DRAIN_SECONDS',
    parse: integer(0, 3600),
    default: 60,
    help: 'How long calls in progress may go on after a signal to stop. A second signal cancels them at once.',
  }),
};

export type HttpSettings = SettingValues<typeof HTTP_SETTINGS>;

export function wantsListener({ transport, http }: HttpSettings): boolean {
  return transport === 'http' || http;
}

function bearerToken(typed: string): string {
  if (typed.length >= MIN_TOKEN_LENGTH && /^[!-~]+$/.test(typed)) return typed;
  throw new Error(`expected at least ${MIN_TOKEN_LENGTH} ASCII characters with no spaces`);
}

function bindAddress(typed: string): string {
  const address = typed.toLowerCase().replace(/^\[(.*)\]$/, '$1');
  if (isIP(address) || /^[\w.-]+$/.test(address)) return address;
  throw new Error('expected an address or a hostname, with no scheme or port');
}

function endpointPath(typed: string): string {
  const path = `/${typed.split('/').filter(Boolean).join('/')}`;
  if (/^[\w./~-]+$/.test(path) && path !== '/healthz') return path;
  throw new Error('expected a path such as /mcp, other than /healthz');
}

function originPattern(typed: string): string {
  if (/^(?!https?:)[a-z][a-z\d+.-]*:\/\/\*$/i.test(typed)) return typed.toLowerCase();
  const { protocol, host } = parseAddress(typed);
  return (typed.includes('://') ? `${protocol}//${host}` : host).toLowerCase();
}

/** Takes a name as people write it: alone, with a port, or as a whole URL. */
function parseAddress(typed: string): URL {
  const address = isIP(typed) === 6 ? `[${typed}]` : typed;
  const url = URL.parse(address.includes('://') ? address : `http://${address}`);
  if (url?.hostname && !typed.includes('*')) return url;
  throw new Error(`expected names such as app.example.com, with no wildcard, but got "${typed}"`);
}
