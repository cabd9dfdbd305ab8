import { buildAgentTable, type AgentTable } from '../agents/table.js';
import { HubError } from '../common/errors.js';
import { PROVIDER_SETTINGS, type ProviderSettings, type TokenParam } from '../config/provider-settings.js';
import { readSettings, unquote, type Env } from '../config/setting.js';
import type { Payer } from '../records/spend/quotas.js';
import { isAgentMember, parseMember } from '../runs/members.js';
import type { ApiProvider, ApiTarget, Target } from './types.js';

/** The settings with which a group names its one model. */
export interface ProviderChoice {
  provider?: string;
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  chatPath?: string;
  tokenParam?: TokenParam;
}

const API_PROVIDERS = new Map<string, ApiProvider>([
  ['openai-compatible', 'openai-compatible'],
  ['openai-compat', 'openai-compatible'],
  ['openai', 'openai-compatible'],
  ['anthropic', 'anthropic'],
  ['ollama', 'ollama'],
  ['openrouter', 'openrouter'],
]);

/** `AGENT`, `AGENT:MODEL`, `ollama:MODEL`, or an OpenRouter id. */
export function memberTarget(env: Env, member: string): Target {
  const name = member.trim();
  const agents = buildAgentTable(env);
  if (isAgentMember(agents, name)) return agentTarget(agents, name);
  const ollamaModel = /^ollama\s*:\s*(\S+)$/i.exec(name)?.[1];
  if (ollamaModel) return { ...apiTarget(env, 'ollama', { model: ollamaModel }), label: `ollama:${ollamaModel}` };
  if (/^[^\s/:]+\/\S+$/.test(name)) return apiTarget(env, 'openrouter', { model: name });
  const forms = `an agent (${agents.names.join(', ')}), AGENT:MODEL, ollama:MODEL or an OpenRouter id (maker/model)`;
  throw new HubError('invalid_argument', `"${name}" is not ${forms}.`);
}

/** The model that the settings starting with `prefix` name, or undefined if they name none. */
export function chosenTarget(env: Env, prefix: string, choice: ProviderChoice, usual: ApiProvider): Target | undefined {
  const { model, baseUrl, apiKey } = choice;
  const name = choice.provider ?? ((model ?? baseUrl ?? apiKey) ? usual : undefined);
  if (name === undefined) return undefined;
  const agents = buildAgentTable(env);
  if (isAgentMember(agents, name))
    return agentTarget(agents, model ? `${parseMember(agents, name).agent}:${model}` : name);

  const provider = API_PROVIDERS.get(name.toLowerCase().replaceAll('_', '-'));
  if (!provider) {
    const known = [...new Set(API_PROVIDERS.values()), ...agents.names].join(', ');
    throw new HubError('invalid_setting', `${prefix}_PROVIDER="${name}" is not valid: expected one of ${known}.`);
  }
  if (!model) throw new HubError('invalid_setting', `${prefix}_MODEL is required for the provider ${provider}.`);
  return apiTarget(env, provider, { ...choice, model }, `${prefix}_API_KEY`);
}

export function agentTarget(agents: AgentTable, member: string): Target {
  const { agent, model, label } = parseMember(agents, member);
  return { kind: 'agent', provider: agent, model, label };
}

export function payerOfApi({ provider, model, baseUrl, apiKey }: ApiTarget): Payer {
  return { provider, model, account: [baseUrl, apiKey] };
}

/** One of the shared settings. A bad value fails only the calls that need it. */
export function providerSetting<Key extends keyof ProviderSettings>(env: Env, key: Key): ProviderSettings[Key] {
  const { values, problems } = readSettings(PROVIDER_SETTINGS, env);
  const problem = problems.find(({ name }) => name === PROVIDER_SETTINGS[key].name);
  if (problem) throw new HubError('invalid_setting', problem.message);
  return values[key];
}

function apiTarget(
  env: Env,
  provider: ApiProvider,
  choice: ProviderChoice & { model: string },
  keyName?: string,
): ApiTarget {
  const { model, chatPath, tokenParam } = choice;
  const baseUrl = choice.baseUrl ?? defaultUrl(env, provider);
  const target = { kind: 'api', provider, model, label: model, baseUrl, chatPath, tokenParam } as const;
  const standard = choice.apiKey ? undefined : standardKey(env, provider);
  if (!standard?.key) {
    const name = keyName ?? standard?.name;
    const keyHint = name ? `${choice.apiKey ? 'Check' : 'Set'} ${name}.` : 'Sign in with `ollama signin`.';
    return { ...target, apiKey: choice.apiKey, keyHint };
  }
  if (URL.canParse(standard.url) && new URL(standard.url).origin === new URL(baseUrl).origin) {
    return { ...target, apiKey: standard.key, keyHint: `Check ${standard.name}.` };
  }
  return {
    ...target,
    keyHint: `Set ${keyName ?? 'a key'}. ${standard.name} is for another endpoint, so it is not sent.`,
  };
}

function defaultUrl(env: Env, provider: ApiProvider): string {
  if (provider === 'ollama') return providerSetting(env, 'ollamaUrl');
  if (provider === 'openrouter') return providerSetting(env, 'openRouterUrl');
  return provider === 'anthropic' ? 'https://api.anthropic.com' : 'https://api.openai.com/v1';
}

/** The provider's usual key variable, and the endpoint that its value was set for. */
function standardKey(env: Env, provider: ApiProvider): { name: string; key?: string; url: string } | undefined {
  if (provider === 'ollama') return undefined;
  const url = defaultUrl(env, provider);
  if (provider === 'openrouter') {
    return { name: PROVIDER_SETTINGS.openRouterKey.name, key: providerSetting(env, 'openRouterKey'), url };
  }
  const maker = provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI';
  const name = `${maker}_API_KEY`;
  return { name, key: unquote(env[name]), url: unquote(env[`${maker}_BASE_URL`]) || url };
}
