import type { IncomingHttpHeaders } from 'node:http';
import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import type { HttpSettings } from '../config/http-settings.js';
import { urlHost } from './exposure.js';
import type { Refusal } from './refusal.js';

/** Keeps out web pages, also those that reach the listener by pointing their own name at it. */
export function checkHostAndOrigin({ host, origin }: IncomingHttpHeaders, settings: HttpSettings): Refusal | undefined {
  const { token, allowedHosts, allowedOrigins } = settings;
  const local = localhostAllowedHostnames();
  // A page cannot know the token, so with one a reverse proxy may pass on any name.
  const anyHost = token !== undefined && allowedHosts.length === 0;
  const checked = validateHostHeader(host, [...local, urlHost(settings.host), ...allowedHosts]);
  if (!checked.ok && !(anyHost && checked.errorCode === 'invalid_host'))
    return { status: 403, message: 'This Host is not in ADVISOR_HTTP_ALLOWED_HOSTS.' };
  if (!validateOriginHeader(origin, local).ok && !isListedOrigin(origin, allowedOrigins))
    return { status: 403, message: 'This Origin is not in ADVISOR_HTTP_ALLOWED_ORIGINS.' };
  return undefined;
}

export function isListedOrigin(origin: string | undefined, patterns: string[]): boolean {
  const url = URL.parse(origin?.toLowerCase() ?? '');
  if (!url?.hostname) return false;
  const { protocol, host, hostname } = url;
  return [hostname, host, `${protocol}//${host}`, `${protocol}//*`].some((spelling) => patterns.includes(spelling));
}
