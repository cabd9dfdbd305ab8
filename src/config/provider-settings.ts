import { choice, flag, integer } from './setting-parsers.js';
import { setting, type Setting, type SettingValues } from './setting.js';

export const DEFAULT_TIMEOUT_MS = 60_000;
const OLLAMA_PORT = 11434;

export type TokenParam = 'max_completion_tokens' | 'max_tokens';

/** The services that more than one advice group can use. */
export const PROVIDER_SETTINGS = {
  openRouterKey: keySetting(
    'OPENROUTER_API_KEY',
    'The key for OpenRouter models. It is sent only to OPENROUTER_BASE_URL.',
  ),
  openRouterUrl: setting({
    name: 'OPENROUTER_BASE_URL',
    parse: httpUrl,
    default: 'https://openrouter.ai/api/v1',
    help: "The URL of OpenRouter's API.",
  }),
  ollamaUrl: setting({
    name: 'OLLAMA_HOST',
    parse: ollamaHost,
    default: `http://127.0.0.1:${OLLAMA_PORT}`,
    help: 'The address of the Ollama server: a URL, a host, or host:port.',
  }),
  ollamaMaxWindow: setting({
    name: 'AGENT_OLLAMA_MAX_WINDOW',
    parse: integer(2048),
    default: 65_536,
    help: 'The largest context window, in tokens, that the hub asks Ollama for. A larger window takes more memory.',
  }),
  ollamaThink: setting<boolean | string | undefined>({
    name: 'AGENT_OLLAMA_THINK',
    parse: (typed) => {
      const level = choice('true', 'false', 'on', 'off', 'low', 'medium', 'high')(typed);
      return ['low', 'medium', 'high'].includes(level) ? level : flag(level);
    },
    default: undefined,
    defaultText: "the model's own",
    help: "Ollama's think option: true, false, low, medium or high.",
  }),
};

export type ProviderSettings = SettingValues<typeof PROVIDER_SETTINGS>;

export function keySetting(name: string, help: string): Setting<string | undefined> {
  const parse = (typed: string): string => {
    const key = typed.replace(/^Bearer\s+/i, '');
    if (!/^[!-~]+$/.test(key)) throw new Error('expected a key without spaces, line breaks or non-ASCII characters');
    return key;
  };
  return { name, parse, default: undefined, secret: true, help };
}

export function timeoutSetting(name: string): Setting<number | undefined> {
  return {
    name,
    parse: integer(1),
    default: undefined,
    defaultText: `${DEFAULT_TIMEOUT_MS}; 900000 for an agent`,
    help: 'How long one attempt to get an answer may take, in milliseconds.',
  };
}

export function outputCapSetting(name: string): Setting<number> {
  return {
    name,
    parse: integer(1),
    default: 8000,
    help: "The most tokens that an API model's reply may have, including its reasoning.",
  };
}

export function temperatureSetting(name: string): Setting<number | undefined> {
  const help =
    'The sampling temperature, from 0 to 2. It is sent only if you set it, because reasoning models refuse it.';
  return { name, parse: decimal(0, 2), default: undefined, help };
}

export function tokenParamSetting(name: string): Setting<TokenParam | undefined> {
  return {
    name,
    parse: choice('max_completion_tokens', 'max_tokens'),
    default: undefined,
    defaultText: 'chosen by endpoint',
    help: 'The request field in which an OpenAI-compatible server gets the token limit: max_completion_tokens or max_tokens.',
  };
}

export function decimal(minimum: number, maximum: number): (typed: string) => number {
  return (typed) => {
    const value = /^\d*\.?\d+$/.test(typed) ? Number(typed) : NaN;
    if (value >= minimum && value <= maximum) return value;
    throw new Error(`expected a number from ${minimum} to ${maximum}, with a point for decimals`);
  };
}

export function httpUrl(typed: string): string {
  if (!/^https?:\/\//i.test(typed) || !URL.canParse(typed)) {
    throw new Error('expected a URL that starts with http:// or https://');
  }
  const url = new URL(typed);
  if (url.username || url.password) throw new Error('expected a URL without a login; use the API key setting');
  return url.origin + url.pathname.replace(/\/+$/, '') + url.search;
}

/** Ollama's server reads this variable too, so it often holds a bare address to listen on. */
function ollamaHost(typed: string): string {
  const host = typed.replace(/\/+$/, '').replace(/^(?=:\d)/, '127.0.0.1');
  const url = typed.includes('://') ? typed : `http://${host}${/:\d+(?:\/|$)/.test(host) ? '' : `:${OLLAMA_PORT}`}`;
  return httpUrl(url).replace('//0.0.0.0', '//127.0.0.1');
}
