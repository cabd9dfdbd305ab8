import { createHash, timingSafeEqual } from 'node:crypto';
import { NAME } from '../package.js';
import type { Refusal } from './refusal.js';

export function checkToken(authorization: string | undefined, token: string | undefined): Refusal | undefined {
  if (token === undefined) return undefined;
  const sent = /^Bearer +(\S+)$/i.exec(authorization ?? '')?.[1] ?? '';
  if (timingSafeEqual(digest(sent), digest(token))) return undefined;
  return {
    status: 401,
    message: 'Send the header "Authorization: Bearer" with the value of ADVISOR_HTTP_TOKEN.',
    headers: { 'www-authenticate': `Bearer realm="${NAME}"` },
  };
}

/** Digests have one length, so the comparison gives away neither the token's bytes nor its length. */
function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
