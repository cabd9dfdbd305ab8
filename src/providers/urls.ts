import { ProviderFailure } from './failure.js';

const PASTED_ROUTE = /\/(?:chat\/completions|messages|api\/chat)$/;
const VERSION_SEGMENT = /\/v\d+[a-z\d]*(?:\/|$)/i;

/** `route` below the server's root, whether or not the base already ends in the route's first segment or in `/v1`. */
export function urlFromRoot(baseUrl: string, route: string): string {
  const first = /^\/[^/]+(?=\/)/.exec(route)?.[0];
  const own = basePath(baseUrl);
  // Ollama's native routes lie beside its /v1, while a route such as /chat/completions belongs below it.
  const path = first === '/api' ? own.replace(/\/v1$/, '') : own;
  return join(baseUrl, first && path.endsWith(first) ? path.slice(0, -first.length) : path, route);
}

/**
 * Sends to an OpenAI-style `route`. A base without a version may have left out `/v1`, or may have none,
 * so the likelier reading goes first and the other follows if the server does not know that path.
 */
export async function sendToRoute<Result>(
  baseUrl: string,
  route: string,
  send: (url: string) => Promise<Result>,
): Promise<Result> {
  const path = basePath(baseUrl);
  const [asTyped, versioned] = [join(baseUrl, path, route), join(baseUrl, `${path}/v1`, route)];
  if (VERSION_SEGMENT.test(path)) return send(asTyped);
  const lacksVersion = !PASTED_ROUTE.test(new URL(baseUrl).pathname) && /^(?:\/api)?$/.test(path);
  try {
    return await send(lacksVersion ? versioned : asTyped);
  } catch (error) {
    const unknownPath =
      error instanceof ProviderFailure && error.status === 404 && !/model|no endpoints/i.test(error.said);
    if (!unknownPath) throw error;
    return send(lacksVersion ? asTyped : versioned);
  }
}

function basePath(baseUrl: string): string {
  return new URL(baseUrl).pathname.replace(/\/+$/, '').replace(PASTED_ROUTE, '');
}

function join(baseUrl: string, path: string, route: string): string {
  const { origin, search } = new URL(baseUrl);
  return origin + path + route + (route.includes('?') ? '' : search);
}
