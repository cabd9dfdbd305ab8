import { HubError } from '../../common/errors.js';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { matchesWildcard } from '../wildcard.js';
import { expandVariables } from './references.js';
import type { ConfigSource } from './user-config.js';

/** The providers that every source allows, in OpenCode's own keys. */
export function providerLimits(
  sources: ConfigSource[],
  env: Env,
): { enabled_providers?: string[]; disabled_providers: string[] } {
  const lists = sources.map(({ values }) => values.enabled_providers).filter((list) => Array.isArray(list));
  const [first, ...others] = lists.map((list) => names(list, env));
  return {
    enabled_providers: first?.filter((name) => others.every((list) => list.includes(name))),
    disabled_providers: sources.flatMap(({ values }) => names(values.disabled_providers, env)),
  };
}

/** The first source that rules out `provider/model`. */
export function bannedBy(model: string, sources: ConfigSource[], env: Env): string | undefined {
  const [provider = '', ...rest] = model.split('/');
  const id = rest.join('/');
  const excludes = (name: string, only: unknown, never: unknown): boolean =>
    (Array.isArray(only) && !names(only, env).includes(name)) || names(never, env).includes(name);
  return sources.find(({ values }) => {
    const { whitelist, blacklist } = asObject(asObject(values.provider)[provider]);
    const policy = policiesOf(values).findLast(({ resource }) => matchesWildcard(asString(resource) ?? '', provider));
    return (
      excludes(provider, values.enabled_providers, values.disabled_providers) ||
      excludes(id, whitelist, blacklist) ||
      policy?.effect === 'deny'
    );
  })?.name;
}

/** Whether a source rules models out in a way that `providerLimits` does not carry. */
export function limitsModels({ values }: ConfigSource): boolean {
  const providers = Object.values(asObject(values.provider)).map(asObject);
  return policiesOf(values).length > 0 || providers.some(({ whitelist, blacklist }) => whitelist ?? blacklist);
}

export function noProviderLeft(message: string): HubError {
  return new HubError(
    'agent_error',
    message,
    "Set an allowed provider up in your own OpenCode config, and name one of its models. A provider that only a project's file defines is not loaded.",
  );
}

function policiesOf(values: JsonObject): JsonObject[] {
  return asArray(asObject(values.experimental).policies)
    .map(asObject)
    .filter(({ action }) => matchesWildcard(asString(action) ?? '', 'provider.use'));
}

function names(list: unknown, env: Env): string[] {
  return asArray(list).map((name) => expandVariables(asString(name) ?? '', env));
}
