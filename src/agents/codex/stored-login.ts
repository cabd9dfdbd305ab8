import { join } from 'node:path';
import { readText } from '../../common/files.js';
import { expiryOf, type StoredToken } from '../../process/stored-login.js';
import type { Cli, LoginDescription } from '../agent.js';
import { codexHome } from './home.js';

const MARGIN_MS = 5 * 60_000;
/** Codex refreshes a token that does not say when it expires once it is this old. */
const MAX_AGE_MS = 8 * 86_400_000;
const USES_KEYRING = /^[^#\n]*cli_auth_credentials_store["']?\s*=\s*["'](?:keyring|auto)/m;
const SYSTEM_CONFIGS = ['config', 'managed_config', 'requirements'].map((name) => `/etc/codex/${name}.toml`);
const GAVE_UP = /timed out waiting for cloud config bundle/;
/** The hub's own calls that never refresh. All others do so as they start, whichever provider is chosen. */
const NEVER_REFRESH = ['--version', '--help', 'exec --help', 'login status'];

/** Codex's ChatGPT login. */
export function describeLogin(args: readonly string[], { env }: Pick<Cli, 'env'>): LoginDescription | undefined {
  if (NEVER_REFRESH.includes(args.join(' '))) return undefined;
  const file = join(codexHome(env), 'auth.json');
  const rules: StoredToken[] = [
    { file, expiryKeys: ['tokens', 'access_token'], marginMs: MARGIN_MS },
    { file, expiryKeys: ['last_refresh'], marginMs: -MAX_AGE_MS },
  ];
  const tokens = rules.filter((token) => expiryOf(token) !== undefined).slice(0, 1);
  const configs = [join(codexHome(env), 'config.toml'), ...SYSTEM_CONFIGS];
  const inKeyring = configs.some((config) => USES_KEYRING.test(readText(config) ?? ''));
  if (tokens.length === 0 && !inKeyring) return undefined;
  // A probe precedes every turn, so the turn starts on a token that is fresh.
  if (args[0] !== 'exec') return { tokens, hiddenIn: inKeyring ? file : undefined, gaveUp: GAVE_UP };

  // Only this log shows a refresh that follows a 401, or one of a token in the keyring.
  const log = {
    env: { RUST_LOG: `${env.RUST_LOG ?? 'error'},codex_login::auth::manager=info` },
    added: /^\S+ +(?:INFO|WARN) .*\bcodex_login::auth::manager: /,
    begins: /\bcodex_login::auth::manager: Refreshing token$/,
    ends: /\bcodex_login::auth::manager: (?:Reloaded auth.*for_refresh=true|Reloading auth$|Failed to refresh)/,
  };
  return { tokens, log };
}
