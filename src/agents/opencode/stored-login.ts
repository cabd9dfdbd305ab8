import { join } from 'node:path';
import { asObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { expiryOf, readLoginFile, type StoredToken } from '../../process/stored-login.js';
import type { Cli, LoginDescription } from '../agent.js';
import { openCodeFolders } from './folders.js';

/** How long before its expiry each provider's token is refreshed, where that is not the usual two minutes. */
const MARGINS_MS = new Map([
  ['openai', 0],
  ['gitlab', 5 * 60_000],
]);
const USUAL_MARGIN_MS = 2 * 60_000;
/** These refresh as OpenCode loads its providers, whichever model it is to use. The others do before a request. */
const REFRESH_AT_START = ['gitlab', 'snowflake-cortex'];
const NEVER_REFRESH = ['--version', 'auth list'];

/** OpenCode's subscriptions, of which one file holds several. */
export function describeLogin(args: readonly string[], { env }: Pick<Cli, 'env'>): LoginDescription | undefined {
  if (NEVER_REFRESH.includes(args.join(' '))) return undefined;
  const chosen = args.includes('-m') ? args[args.indexOf('-m') + 1]?.split('/')[0] : undefined;
  const mayRequest = (provider: string): boolean => args[0] === 'run' && (chosen ?? provider) === provider;
  const tokens = [...storedTokens(env)]
    .filter(([provider]) => REFRESH_AT_START.includes(provider) || mayRequest(provider))
    .map(([, token]) => token);
  return tokens.length > 0 ? { tokens } : undefined;
}

/** The tokens that expire, by provider. Copilot's does not. */
function storedTokens(env: Env): Map<string, StoredToken> {
  const file = join(openCodeFolders(env).data, 'auth.json');
  const entries = Object.keys(asObject(readLoginFile(file))).map((provider): [string, StoredToken] => [
    provider,
    { file, expiryKeys: [provider, 'expires'], marginMs: MARGINS_MS.get(provider) ?? USUAL_MARGIN_MS },
  ]);
  return new Map(entries.filter(([, token]) => expiryOf(token) !== undefined));
}
