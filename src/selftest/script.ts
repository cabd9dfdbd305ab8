import type { JsonObject } from '../common/json.js';

export interface ToolCall {
  name: string;
  /** The Responses API groups some tools. */
  namespace?: string;
  /** A string is the input of a free-form tool, such as Codex's apply_patch. */
  args?: JsonObject | string;
}

/** What a model can ask of any agent. Give absolute paths: an agent need not run in the repository. */
export interface Actions {
  read: string;
  grep: { pattern: string; path: string };
  /** Claude Code and OpenCode may refuse to overwrite a file that they have not read. */
  write: { path: string; content: string };
  shell: string;
}

/** One reply of the scripted model. */
export interface Step extends Partial<Actions> {
  /** The final answer or, beside a tool call, the narration before it. */
  text?: string;
  /** Narration that goes first. */
  commentary?: string;
  reasoning?: string;
  /** Calls in the agent's own terms. Each call of an array moves an array script on by one. */
  tool?: ToolCall | ToolCall[];
  /** A "*** Begin Patch" text. */
  patch?: string;
  /** Further arguments of the `shell` call. */
  args?: JsonObject;
  /** Replaces the API's finish or stop reason, such as "length" or "max_tokens". */
  finish?: string;
  /** Merged over the default usage, in the API's own field names. */
  usage?: JsonObject;
  /** A raw HTTP reply in place of an answer. A body that is not a string is sent as JSON. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Sends the step's content, if any, and never finishes. */
  hang?: boolean;
  delayMs?: number;
}

/** One request to the scripted model. */
export interface ModelRequest {
  agent: string;
  /** The latest message of the user. */
  prompt: string;
  system: string;
  /** The text of each tool result since that message, oldest first. */
  toolResults: string[];
  /** The names of the tools on offer. */
  tools: string[];
  body: JsonObject;
}

type Responder = (request: ModelRequest) => Step | Promise<Step>;

/** An array is indexed by the number of tool results so far, so parallel runs and follow-ups can share it. */
export type Script = Responder | readonly (Step | Responder)[];

export async function nextStep(script: Script, request: ModelRequest): Promise<Step> {
  const step = typeof script === 'function' ? script : script[request.toolResults.length];
  if (!step) throw new Error(`The script has no step ${request.toolResults.length + 1}.`);
  return typeof step === 'function' ? step(request) : step;
}
