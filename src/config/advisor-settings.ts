import { expandHome } from '../common/paths.js';
import { httpUrl, keySetting, outputCapSetting, timeoutSetting, tokenParamSetting } from './provider-settings.js';
import { absolutePath, choice, flag, integer, text } from './setting-parsers.js';
import { setting, type SettingValues } from './setting.js';

export const ADVISOR_SETTINGS = {
  provider: setting<string | undefined>({
    name: 'ADVISOR_PROVIDER',
    parse: text,
    default: undefined,
    defaultText: 'openai-compatible if a model, URL or key is set; else the first installed agent',
    help: "Who answers consult_advisor: openai-compatible, anthropic, ollama, openrouter, or an agent's name.",
  }),
  model: setting<string | undefined>({
    name: 'ADVISOR_MODEL',
    parse: text,
    default: undefined,
    help: "The advisor's model. An API provider requires it, and an agent uses its default model without it.",
  }),
  baseUrl: setting<string | undefined>({
    name: 'ADVISOR_BASE_URL',
    parse: httpUrl,
    default: undefined,
    defaultText: "the provider's own",
    help: "The URL of the advisor's API, with or without a trailing slash or /v1.",
  }),
  apiKey: keySetting(
    'ADVISOR_API_KEY',
    "The key for the advisor's API. Without it the hub uses OPENAI_API_KEY, ANTHROPIC_API_KEY or OPENROUTER_API_KEY, but sends each only to the endpoint that it was set for.",
  ),
  tokenParam: tokenParamSetting('ADVISOR_TOKEN_PARAM'),
  maxTokens: outputCapSetting('ADVISOR_MAX_OUTPUT_TOKENS'),
  timeoutMs: timeoutSetting('ADVISOR_TIMEOUT_MS'),
  maxContextChars: setting({
    name: 'ADVISOR_MAX_CONTEXT_CHARS',
    parse: integer(1),
    default: 120_000,
    help: 'The most characters that one call sends to the advisor. The least important parts are cut first, and the question is never cut.',
  }),
  maxCallsPerSession: setting({
    name: 'ADVISOR_MAX_CALLS_PER_SESSION',
    parse: integer(1),
    default: 12,
    help: 'How many times one session may consult the advisor.',
  }),
  maxCallsPerMinute: setting({
    name: 'ADVISOR_MAX_CALLS_PER_MINUTE',
    parse: integer(1),
    default: 30,
    help: 'How many times one session may consult the advisor within any minute.',
  }),
  style: setting<'brief' | 'detailed'>({
    name: 'ADVISOR_STYLE',
    parse: choice('brief', 'detailed'),
    default: 'brief',
    help: 'The style of the advice when the call names none: brief or detailed.',
  }),
  store: setting({
    name: 'ADVISOR_STORE',
    parse: choice('memory', 'file'),
    default: 'memory',
    help: "Where the advisor's sessions are kept. With memory they last until the hub exits. With file they are saved in ADVISOR_DATA_DIR and shared between hubs.",
  }),
  dataDir: setting({
    name: 'ADVISOR_DATA_DIR',
    parse: absolutePath,
    default: expandHome('~/.advisor-mcp'),
    defaultText: '~/.advisor-mcp',
    help: "The folder for the advisor's sessions when ADVISOR_STORE is file.",
  }),
  shareTranscript: setting({
    name: 'AGENT_SHARE_TRANSCRIPT',
    parse: flag,
    default: false,
    help: "Lets the advisor read the host's conversation, with secrets removed. Both the hub and the Claude Code plugin's hook must see this setting.",
  }),
};

export type AdvisorSettings = SettingValues<typeof ADVISOR_SETTINGS>;
