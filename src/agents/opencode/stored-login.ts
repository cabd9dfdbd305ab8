import { join } from 'node:path';
import { asObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { expiryOf, readLoginFile, type StoredToken } from '../../process/stored-login.js';
import type { Cli, LoginDescription } from '../agent.js';
import { openCodeFolders } from './folders.js';
import { CHATGPT_PROVIDER, refreshLockOf } from './refresh-lock.js';

/** How long before its expiry a token is refreshed. */
const USUAL_MARGIN_MS = 2 * 60_000;
const GITLAB_MARGIN_MS = 5 * 60_000;
/** These refresh as OpenCode loads its providers, whichever model it is to use. The others do before a request. */
const REFRESH_AT_START = ['gitlab', 'snowflake-cortex'];
const NEVER_REFRESH = ['--version', 'auth list'];

export function loginFile(env: Env): string {
  return join(openCodeFolders(env).data, 'auth.json');
}

/** OpenCode's subscriptions, of which one file holds several. A token that never expires, as Copilot's, is left out. */
export function describeLogin(args: readonly string[], { env }: Pick<Cli, 'env'>): LoginDescription | undefined {
  if (NEVER_REFRESH.includes(args.join(' '))) return undefined;
  const file = loginFile(env);
  const tokenOf = (provider: string): StoredToken => ({
    file,
    expiryKeys: [provider, 'expires'],
    marginMs: provider === 'gitlab' ? GITLAB_MARGIN_MS : USUAL_MARGIN_MS,
  });
  const chosen = args.includes('-m') ? args[args.indexOf('-m') + 1]?.split('/')[0] : undefined;
  const providers = Object.keys(asObject(readLoginFile(file)))
    .filter((name) => REFRESH_AT_START.includes(name) || (args[0] === 'run' && (chosen ?? name) === name))
    .filter((name) => expiryOf(tokenOf(name)) !== undefined);
  if (providers.length === 0) return undefined;
  return {
    tokens: providers.filter((name) => name !== CHATGPT_PROVIDER).map(tokenOf),
    lock: providers.includes(CHATGPT_PROVIDER) ? refreshLockOf(file) : undefined,
  };
}
