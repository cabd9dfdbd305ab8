import {
  httpUrl,
  keySetting,
  outputCapSetting,
  temperatureSetting,
  timeoutSetting,
  tokenParamSetting,
} from './provider-settings.js';
import { flag, text } from './setting-parsers.js';
import { setting, type Setting, type SettingValues } from './setting.js';

export const DELEGATE_SETTINGS = {
  provider: setting<string | undefined>({
    name: 'DELEGATE_PROVIDER',
    parse: text,
    default: undefined,
    defaultText: 'ollama if a model, URL or key is set; else the first installed agent',
    help: "Who answers the delegate tool, which changes no files: ollama, openai_compat, anthropic, openrouter, or an agent's name.",
  }),
  model: setting<string | undefined>({
    name: 'DELEGATE_MODEL',
    parse: text,
    default: undefined,
    help: "The delegate tool's model. An API provider requires it, and an agent uses its default model without it.",
  }),
  baseUrl: setting<string | undefined>({
    name: 'DELEGATE_BASE_URL',
    parse: httpUrl,
    default: undefined,
    defaultText: "the provider's own",
    help: "The URL of the delegate tool's API, with or without a trailing slash or /v1. The provider openai_compat requires it.",
  }),
  apiKey: keySetting('DELEGATE_API_KEY', "The key for the delegate tool's API. It is sent to no other endpoint."),
  chatPath: setting<string | undefined>({
    name: 'DELEGATE_OPENAI_PATH',
    parse: (typed) => typed.replace(/^\/*/, '/'),
    default: undefined,
    defaultText: '/v1/chat/completions',
    help: 'The path of the chat endpoint below DELEGATE_BASE_URL, for the provider openai_compat.',
  }),
  tokenParam: tokenParamSetting('DELEGATE_TOKEN_PARAM'),
  maxTokens: outputCapSetting('DELEGATE_MAX_TOKENS'),
  timeoutMs: timeoutSetting('DELEGATE_TIMEOUT_MS'),
  temperature: temperatureSetting('DELEGATE_TEMPERATURE'),
  showThinking: setting({
    name: 'DELEGATE_EXTRACT_THINKING',
    parse: flag,
    default: true,
    help: "Returns the model's thinking as a separate block of the result. If false, the thinking is left out.",
  }),
  plan: systemPrompt('plan'),
  review: systemPrompt('review', 'DELEGATE_SYSTEM_CRITIC'),
  challenge: systemPrompt('challenge', 'DELEGATE_SYSTEM_CRITIC'),
  tests: systemPrompt('tests'),
  explain: systemPrompt('explain'),
  toolName: setting({
    name: 'MCP_TOOL_NAME',
    parse: (typed) => {
      // Two tools with one name would keep the whole server from starting.
      const taken = /^agent_|_run$|^advisor_|_advisor(?:_session)?$|^second_opinion$|^list_panel_models$/;
      if (/^[\w-]{1,64}$/.test(typed) && !taken.test(typed)) return typed;
      throw new Error("expected up to 64 letters, digits, _ or -, unlike the names of the hub's other tools");
    },
    default: 'delegate',
    help: 'Lists the delegate tool under another name.',
  }),
};

export type DelegateSettings = SettingValues<typeof DELEGATE_SETTINGS>;

function systemPrompt(mode: string, ...aliases: string[]): Setting<string | undefined> {
  return {
    name: `DELEGATE_SYSTEM_${mode.toUpperCase()}`,
    aliases,
    parse: text,
    default: undefined,
    defaultText: 'built in',
    help: `Replaces the system prompt of the delegate tool's ${mode} mode.`,
  };
}
