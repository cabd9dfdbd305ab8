import { expandHome } from '../common/paths.js';
import { httpUrl, keySetting, outputCapSetting, timeoutSetting, tokenParamSetting } from './provider-settings.js';
import { absolutePath, choice, flag, integer, setting, text, type SettingValues } from './setting.js';

export const ADVISOR_SETTINGS = {
  provider: setting<string | undefined>({
    name: 'ADVISOR_PROVIDER',
    parse: text,
    default: undefined,
    defaultText: 'openai-compatible if a model, URL or key is set; else the first installed agent',
    help: "Who advises: openai-compatible, anthropic, ollama, openrouter, or an agent's name.",
  }),
  model: setting<string | undefined>({
    name: 'ADVISOR_MODEL',
    parse: text,
    default: undefined,
    help: 'Required for an API provider. An agent uses its own model without it.',
  }),
  baseUrl: setting<string | undefined>({
    name: 'ADVISOR_BASE_URL',
    parse: httpUrl,
    default: undefined,
    defaultText: "the provider's own",
    help: 'With or without a trailing slash or /v1.',
  }),
  apiKey: keySetting(
    'ADVISOR_API_KEY',
    'Falls back to OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENROUTER_API_KEY, but only for the endpoint that such a key was set for.',
  ),
  tokenParam: tokenParamSetting('ADVISOR_TOKEN_PARAM'),
  maxTokens: outputCapSetting('ADVISOR_MAX_OUTPUT_TOKENS'),
  timeoutMs: timeoutSetting('ADVISOR_TIMEOUT_MS'),
  maxContextChars: setting({
    name: 'ADVISOR_MAX_CONTEXT_CHARS',
    parse: integer(1),
    default: 120_000,
    help: 'Caps what one consult tells the advisor. The least important parts are cut first, and never the question.',
  }),
  maxCallsPerSession: setting({
    name: 'ADVISOR_MAX_CALLS_PER_SESSION',
    parse: integer(1),
    default: 12,
    help: 'Consults in one session.',
  }),
  maxCallsPerMinute: setting({
    name: 'ADVISOR_MAX_CALLS_PER_MINUTE',
    parse: integer(1),
    default: 30,
    help: 'Consults in one session within any minute.',
  }),
  style: setting<'brief' | 'detailed'>({
    name: 'ADVISOR_STYLE',
    parse: choice('brief', 'detailed'),
    default: 'brief',
    help: 'brief or detailed, for a consult that names no style.',
  }),
  store: setting({
    name: 'ADVISOR_STORE',
    parse: choice('memory', 'file'),
    default: 'memory',
    help: 'Where sessions live. memory: until the hub exits. file: in ADVISOR_DATA_DIR, shared between hubs.',
  }),
  dataDir: setting({
    name: 'ADVISOR_DATA_DIR',
    parse: absolutePath,
    default: expandHome('~/.advisor-mcp'),
    defaultText: '~/.advisor-mcp',
    help: "The file store's folder.",
  }),
  shareTranscript: setting({
    name: 'AGENT_SHARE_TRANSCRIPT',
    parse: flag,
    default: false,
    help: "Lets the advisor read the host's conversation, redacted. Both the hub and its hook must see this setting.",
  }),
};

export type AdvisorSettings = SettingValues<typeof ADVISOR_SETTINGS>;
