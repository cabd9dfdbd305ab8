import { EventEmitter, once } from 'node:events';

export const ACCOUNT = 'made-up-account';
export const CLAUDE_SCOPES = ['user:inference', 'user:profile'];
/** Longer than any CLI's margin before expiry. */
export const FRESH_MS = 8 * 3_600_000;

export interface Tokens {
  /** An unsigned JWT, which also serves as the id token. */
  access: string;
  refresh: string;
  expiresAt: number;
}

export type TokenServer = ReturnType<typeof createTokenServer>;

/** Made-up tokens. Each refresh token works once, and is spent as its request arrives, before the reply is sent. */
export function createTokenServer() {
  const unspent = new Set<string>();
  const accepted = new Map<string, number>();
  const requests: { token: string; granted: boolean }[] = [];
  const events = new EventEmitter();
  let released = Promise.resolve();
  let serial = 0;

  function issue(expiresInMs = FRESH_MS): Tokens {
    const expiresAt = Date.now() + expiresInMs;
    const claims = {
      jti: String(++serial),
      exp: Math.floor(expiresAt / 1000),
      email: 'user@example.invalid',
      'https://api.openai.com/auth': {
        chatgpt_plan_type: 'plus',
        chatgpt_account_id: ACCOUNT,
        chatgpt_user_id: 'user',
      },
    };
    const parts = [{ alg: 'none' }, claims, 'unsigned'].map((part) => Buffer.from(JSON.stringify(part)));
    const access = parts.map((part) => part.toString('base64url')).join('.');
    const refresh = `made-up-refresh-${serial}`;
    unspent.add(refresh);
    accepted.set(access, expiresAt);
    return { access, refresh, expiresAt };
  }

  return {
    issue,
    account: { isOverLimit: false },
    /** Every request for a refresh, in order of arrival. */
    requests,
    isUnspent: (refresh: string | undefined) => refresh !== undefined && unspent.has(refresh),
    accepts: (access: string) => (accepted.get(access) ?? 0) > Date.now(),
    /** The server no longer takes whichever of the two tokens is given. */
    revoke({ access = '', refresh = '' }: Partial<Tokens>) {
      accepted.delete(access);
      unspent.delete(refresh);
    },
    /** Keeps the replies that grant a refresh back until `release`. `requested` resolves at the next request. */
    hold() {
      let release = () => {};
      released = new Promise((resolve) => (release = resolve));
      return { requested: once(events, 'request'), release };
    },
    /** The new tokens, or undefined for a refresh token that is spent or unknown. Google's are `reusable`. */
    async refresh(token: string, { reusable = false } = {}): Promise<Tokens | undefined> {
      const tokens = (reusable ? unspent.has(token) : unspent.delete(token)) ? issue() : undefined;
      requests.push({ token, granted: tokens !== undefined });
      events.emit('request');
      if (tokens) await released;
      return tokens;
    },
  };
}
