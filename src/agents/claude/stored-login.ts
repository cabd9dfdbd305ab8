import { homedir } from 'node:os';
import { join } from 'node:path';
import { readJson, readText } from '../../common/files.js';
import { asObject, asString } from '../../common/json.js';
import { expiryOf, type StoredToken } from '../../process/stored-login.js';
import type { Cli, LoginDescription } from '../agent.js';
import { addedVariables, configFolder, signInLayers } from './access.js';

const SUBSCRIPTION_MARGIN_MS = 5 * 60_000;
const PROFILE_MARGIN_MS = 2 * 60_000;
/** Claude Code itself takes over a lock of this age. */
const STALE_LOCK_MS = 60_000;
const NEVER_REFRESH = ['--version', '--help'];

/**
 * Keeps Claude Code from reading its login, as `--bare` does. Its `mcp` and `plugin` commands would otherwise begin a
 * refresh, and exit without waiting for the new token.
 */
export const WITHOUT_LOGIN: Cli['env'] = { CLAUDE_CODE_SIMPLE: '1' };

/** Claude Code's subscription, or else its Console profile. */
export function describeLogin(args: readonly string[], cli: Cli): LoginDescription | undefined {
  if (NEVER_REFRESH.includes(args.join(' '))) return undefined;
  const config = configFolder(cli);
  const env = { ...cli.env, ...addedVariables(signInLayers(cli, asObject(readJson(join(config, 'settings.json'))))) };

  const folder = env.CLAUDE_SECURESTORAGE_CONFIG_DIR || config;
  const subscription: StoredToken = {
    file: join(folder, '.credentials.json'),
    expiryKeys: ['claudeAiOauth', 'expiresAt'],
    marginMs: SUBSCRIPTION_MARGIN_MS,
  };
  const found = [subscription, profileToken(env)].filter((token) => expiryOf(token) !== undefined);
  const [token] = env.ANTHROPIC_PROFILE ? found.reverse() : found;
  // Claude Code's lock is not known to cover a profile, so those runs take turns.
  if (token && token !== subscription) return { tokens: [token] };
  // On macOS the token is in the Keychain. The lock shows its refresh all the same, and also one that follows a 401.
  if (!token && process.platform === 'linux') return undefined;
  return {
    tokens: token ? [token] : [],
    takesTurns: true,
    lock: { path: join(folder, '.oauth_refresh.lock'), staleMs: STALE_LOCK_MS },
  };
}

function profileToken(env: Cli['env']): StoredToken {
  const configHome = env.XDG_CONFIG_HOME || join(homedir(), '.config');
  const folder = env.ANTHROPIC_CONFIG_DIR || join(configHome, 'anthropic');
  const name = env.ANTHROPIC_PROFILE || readText(join(folder, 'active_config'))?.trim() || 'default';
  const { authentication } = asObject(readJson(join(folder, 'configs', `${name}.json`)));
  const file = asString(asObject(authentication).credentials_path) ?? join(folder, 'credentials', `${name}.json`);
  return { file, expiryKeys: ['expires_at'], marginMs: PROFILE_MARGIN_MS };
}
