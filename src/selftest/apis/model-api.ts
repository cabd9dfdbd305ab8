import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import type { Step, ToolCall, ModelRequest } from '../script.js';

/** A step whose actions have become the agent's own tool calls. */
export interface Reply extends Pick<Step, 'text' | 'commentary' | 'reasoning' | 'finish' | 'usage'> {
  calls: ToolCall[];
  /** Unique within one server, for ids. */
  serial: number;
  model: unknown;
}

/** The wire format of one model API. */
export interface ModelApi {
  /** The end of the URL path that it serves. */
  path: string;
  /** For an API that says in its path what the others say in the body. */
  readPath?(path: string): { model?: string; stream: boolean };
  readRequest(body: JsonObject): Omit<ModelRequest, 'agent' | 'body'>;
  /** The reply to a request without `stream`. */
  whole(reply: Reply): JsonObject;
  /** Server-sent events. A step that hangs never sends `closing`. */
  stream(reply: Reply): { opening: string[]; closing: string[] };
}

export function namedEvent(type: string, fields: JsonObject = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export function objectsIn(value: unknown): JsonObject[] {
  return asArray(value).map(asObject);
}

/** Every API gives content as a string or as a list of parts. */
export function textOf(content: unknown): string {
  return (
    asString(content) ??
    objectsIn(content)
      .flatMap((part) => asString(part.text) ?? [])
      .join('\n')
  );
}

/** For an API that has no separate place for narration. */
export function spokenText({ commentary, text }: Reply): string {
  return [commentary, text].filter(Boolean).join('\n');
}
