import { decimal, outputCapSetting, temperatureSetting, timeoutSetting } from './provider-settings.js';
import { flag, integer, list, text } from './setting-parsers.js';
import { setting, type SettingValues } from './setting.js';

export const MAX_PANEL_MEMBERS = 8;
export const DEFAULT_EMBED_MODEL = 'openai/text-embedding-3-small';
export const DEFAULT_OPENROUTER_PANEL = [
  'openai/gpt-4o-mini',
  'anthropic/claude-haiku-5.5',
  'google/gemini-3.5-flash-lite',
];

export const PANEL_SETTINGS = {
  members: setting<string[]>({
    name: 'SECOND_OPINION_MODELS',
    parse: list(text),
    default: [],
    defaultText: `with OPENROUTER_API_KEY ${DEFAULT_OPENROUTER_PANEL.join(', ')}; else the installed agents`,
    help: `The panel that second_opinion asks: up to ${MAX_PANEL_MEMBERS} comma-separated members. Each is AGENT, AGENT:MODEL, ollama:MODEL or an OpenRouter model id.`,
  }),
  synthesizer: setting<string | undefined>({
    name: 'SECOND_OPINION_SYNTH',
    parse: text,
    default: undefined,
    defaultText: 'the first member that answered',
    help: "Who combines the panel's answers into one. It takes the same form as a member in SECOND_OPINION_MODELS.",
  }),
  timeoutMs: timeoutSetting('SECOND_OPINION_TIMEOUT_MS'),
  maxTokens: outputCapSetting('SECOND_OPINION_MAX_TOKENS'),
  temperature: temperatureSetting('SECOND_OPINION_TEMPERATURE'),
  concurrency: setting({
    name: 'SECOND_OPINION_CONCURRENCY',
    parse: integer(1),
    default: 4,
    help: 'How many members of one panel are asked at once. Agents also count against AGENT_MAX_CONCURRENCY.',
  }),
  embeddings: setting({
    name: 'SECOND_OPINION_EMBEDDINGS',
    parse: flag,
    default: true,
    help: 'Whether to score how far apart the answers are, where an embedding model is available.',
  }),
  embedModel: setting<string | undefined>({
    name: 'SECOND_OPINION_EMBED_MODEL',
    parse: text,
    default: undefined,
    defaultText: `${DEFAULT_EMBED_MODEL}, if a member is on OpenRouter`,
    help: 'The embedding model that scores how far apart the answers are: an OpenRouter model id or ollama:MODEL.',
  }),
  disagreeThreshold: setting({
    name: 'SECOND_OPINION_DISAGREE_THRESHOLD',
    parse: decimal(0, 2),
    default: 0.35,
    help: 'The cosine distance between the answers above which the result says that the panel disagrees.',
  }),
};

export type PanelSettings = SettingValues<typeof PANEL_SETTINGS>;
