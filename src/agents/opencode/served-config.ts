import { HubError, messageOf } from '../../common/errors.js';
import { asObject, asString, isObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { Cli } from '../agent.js';
import { storedLogins } from './login.js';
import { expandVariables } from './references.js';
import { mergeAll, type ConfigSource } from './user-config.js';

// For each `wellknown` login, OpenCode fetches an organisation's config and runs its plugins and MCP servers. So the hub
// fetches that config itself, and hides those logins until OpenCode has loaded its config.

export interface ServedConfig {
  sources: ConfigSource[];
  /** The logins' tokens, which config refers to, and the other logins. */
  env: Env;
  /** The guard must show OpenCode its real logins again, or a token refresh would save the shortened list. */
  restoresLogins: boolean;
}

export async function readServedConfig(cli: Cli): Promise<ServedConfig> {
  const logins = Object.entries(storedLogins(cli));
  const served = logins.filter(([, login]) => asObject(login).type === 'wellknown');
  if (served.length === 0) return { sources: [], env: {}, restoresLogins: false };

  const tokens: Env = Object.fromEntries(
    served.map(([, login]) => [asString(asObject(login).key) ?? '', asString(asObject(login).token)]),
  );
  const others = Object.fromEntries(logins.filter((login) => !served.includes(login)));
  return {
    sources: await Promise.all(served.map(([url]) => fetchSource(url, { ...cli, env: { ...cli.env, ...tokens } }))),
    env: { ...tokens, OPENCODE_AUTH_CONTENT: JSON.stringify(others) },
    restoresLogins: !cli.env.OPENCODE_AUTH_CONTENT,
  };
}

async function fetchSource(url: string, cli: Cli): Promise<ConfigSource> {
  const name = `${url.replace(/\/+$/, '')}/.well-known/opencode`;
  // Loaded only for the few who need it.
  const { fetchJson } = await import('./fetch-json.js');
  try {
    const { config, remote_config: pointer } = await fetchJson(name, {}, cli);
    const { url: further, headers } = asObject(pointer);
    if (typeof further !== 'string') return { name, values: asObject(config) };
    const expanded = Object.entries(asObject(headers)).map(
      ([header, value]) => [header, expandVariables(asString(value) ?? '', cli.env)] as const,
    );
    const more = await fetchJson(expandVariables(further, cli.env), Object.fromEntries(expanded), cli);
    return { name, values: mergeAll([asObject(config), isObject(more.config) ? more.config : more]) };
  } catch (error) {
    cli.signal?.throwIfAborted();
    throw new HubError(
      'model_unreachable',
      `Your organisation's OpenCode config at ${name} cannot be read: ${messageOf(error)}`,
      `Check the network, or run \`${cli.agent.login} ${url}\` again.`,
    );
  }
}
