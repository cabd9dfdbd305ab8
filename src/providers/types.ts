import type { ErrorInfo } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { TokenUsage } from '../common/usage.js';
import type { TokenParam } from '../config/provider-settings.js';
import type { Env } from '../config/setting.js';

export type ApiProvider = 'openai-compatible' | 'openrouter' | 'anthropic' | 'ollama';

/** A model behind an HTTP API. */
export interface ApiTarget {
  kind: 'api';
  provider: ApiProvider;
  model: string;
  label: string;
  baseUrl: string;
  apiKey?: string;
  /** What to do when the endpoint wants a key, or refuses this one. */
  keyHint: string;
  /** Replaces `/v1/chat/completions`. */
  chatPath?: string;
  /** The operator's choice, which is never second-guessed. */
  tokenParam?: TokenParam;
  /** For an endpoint that the hub knows nothing about. */
  usualTokenParam?: TokenParam;
}

/** An installed CLI, on the user's own login. */
export interface AgentTarget {
  kind: 'agent';
  provider: string;
  model?: string;
  label: string;
}

export type Target = ApiTarget | AgentTarget;

export interface Message {
  role: 'user' | 'assistant';
  content: string;
}

export interface Question {
  system: string;
  messages: Message[];
  maxTokens: number;
  temperature?: number;
  /** For one attempt. */
  timeoutMs?: number;
  /** Asks an API for JSON of this shape. The prompt must describe it too, and the reply must be validated. */
  schema?: JsonObject;
  /** A directory that an agent may read. */
  cwd?: string;
  /** What a hint tells the user to raise. */
  limitNames: { maxTokens: string; timeoutMs: string };
}

export interface Answer {
  /** Redacted. After an error, whatever had arrived. */
  text: string;
  thinking: string;
  /** Not redacted: it is for parsing, and whatever is taken from it must be redacted before it leaves or is stored. */
  raw: { text: string; thinking: string };
  error?: ErrorInfo;
  /** Why the text is not a whole answer, although the call succeeded. */
  incomplete?: string;
  warnings: string[];
  usage?: TokenUsage;
  durationMs: number;
  /** The model that an agent turned out to use. */
  model?: string;
  /** An agent's run record. */
  runId?: string;
}

/** An answer as a provider hands it to `ask`, with its text and thinking not yet redacted. */
export type RawAnswer = Omit<Answer, 'raw' | 'durationMs'>;

/** What an API has sent so far. It is filled in place, so that a failure halfway loses nothing. */
export interface Reply {
  text: string;
  thinking: string;
  usage?: TokenUsage;
  /** `cap` for the token cap, or the API's own word for another early stop. */
  stoppedBy?: string;
  warning?: string;
}

/** One try at an endpoint. */
export interface Attempt {
  env: Env;
  target: ApiTarget;
  /** The only way out: it carries the key, and throws a ProviderFailure for any status but success. */
  fetch: typeof fetch;
  signal: AbortSignal;
  /** For an SDK call's `catch`: throws what `fetch` threw, in place of the SDK's wrapper. */
  unwrap: (error: unknown) => never;
}
