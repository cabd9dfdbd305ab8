import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../common/json.js';
import { sumUsage, type TokenUsage, type Usage } from '../common/usage.js';
import { MAX_ANSWER_CHARS, type AgentEvent, type Parser, type ToolActivity } from './events.js';
import { failureCodeOf } from './failure.js';
import { deniedEvent, OpenCalls } from './tool-calls.js';

const EDITING_TOOLS = new Set(['Edit', 'Write', 'MultiEdit', 'NotebookEdit']);

/** Reads `claude -p --output-format stream-json`. Success is a `result` whose `is_error` is false. */
export function createClaudeParser(): Parser {
  let sessionId: string | undefined;
  let apiError = '';
  let usageSoFar = sumUsage([]);
  let lastMessageId: unknown;
  /** The latest text, and the parts before it that the output limit cut off. */
  let reply = { earlierParts: '', lastPart: '', wasCut: false };
  const openCalls = new OpenCalls();

  /** The input of each request is known at once. Its output and its cost are whole only in the result. */
  function addRequestUsage({ id, usage: reported }: JsonObject): AgentEvent[] {
    const usage = id === lastMessageId ? undefined : mainModelUsage(reported);
    if (!usage) return [];
    lastMessageId = id;
    usageSoFar = sumUsage([usageSoFar, usage]);
    return [{ type: 'usage', usage: usageSoFar }];
  }

  function textBlock(text: string): AgentEvent[] {
    const continues = reply.wasCut && reply.earlierParts.length < MAX_ANSWER_CHARS;
    reply = { earlierParts: continues ? reply.earlierParts + reply.lastPart : '', lastPart: text, wasCut: false };
    return [{ type: 'text', text, ...(continues && { continues }) }];
  }

  function assistantBlock(block: JsonObject): AgentEvent[] {
    if (block.type === 'text') return textBlock(asString(block.text) ?? '');
    if (block.type !== 'tool_use') return [{ type: 'working', label: 'thinking' }];
    reply = { earlierParts: '', lastPart: '', wasCut: false };
    const input = asObject(block.input);
    const tool = asString(block.name) ?? 'unknown';
    const target = asString(input.file_path ?? input.path ?? input.command ?? input.pattern);
    return openCalls.begin(block.id, { tool, target });
  }

  function toolResult(block: JsonObject): AgentEvent[] {
    const call = openCalls.end(block.tool_use_id);
    if (!call) return [];
    const failed = block.is_error === true;
    const events: AgentEvent[] = [{ type: 'tool', ...call, status: failed ? 'error' : 'completed' }];
    if (failed && asString(block.content)?.includes('No such tool available')) events.push(deniedEvent(call));
    if (!failed && call.target && EDITING_TOOLS.has(call.tool)) events.push({ type: 'file_change', path: call.target });
    return events;
  }

  function eventsOf(event: JsonObject): AgentEvent[] {
    const blocks = asArray(asObject(event.message).content).map(asObject);
    switch (event.type) {
      case 'system':
        if (event.subtype === 'init' && typeof event.model === 'string') return [{ type: 'model', name: event.model }];
        return event.subtype === 'permission_denied'
          ? [permissionDenied(event, openCalls.get(event.tool_use_id))]
          : retryEvents(event);
      case 'assistant':
        // A message with `error` stands for an API failure: the model said nothing.
        apiError = asString(event.error) ?? '';
        return apiError ? [] : [...blocks.flatMap(assistantBlock), ...addRequestUsage(asObject(event.message))];
      case 'user':
        // Claude Code has the model go on by itself, and then reports only the last part.
        reply.wasCut =
          reply.lastPart !== '' && blocks.some(({ text }) => asString(text)?.startsWith('Output token limit hit'));
        return blocks.flatMap(toolResult);
      case 'result':
        return result(event, apiError, reply.earlierParts);
      default:
        return [];
    }
  }

  return {
    event(value) {
      const event = asObject(value);
      // A lone `result` echoes an id that does not exist.
      const id = event.type === 'result' ? undefined : asString(event.session_id);
      if (sessionId !== undefined || id === undefined) return eventsOf(event);
      sessionId = id;
      return [{ type: 'session', id }, ...eventsOf(event)];
    },
  };
}

function permissionDenied(event: JsonObject, call: ToolActivity | undefined): AgentEvent {
  return deniedEvent({ tool: asString(event.tool_name) ?? call?.tool ?? 'A tool', target: call?.target });
}

function retryEvents(event: JsonObject): AgentEvent[] {
  if (event.subtype !== 'api_retry') return [];
  const status = asNumber(event.error_status);
  const message = status === undefined ? 'Connection failed' : `HTTP ${status} (${asString(event.error) ?? 'unknown'})`;
  return [{ type: 'retry', message, code: failureCodeOf(message, status), wait: asNumber(event.retry_delay_ms) }];
}

function result(event: JsonObject, apiError: string, earlierParts: string): AgentEvent[] {
  const usage = runUsage(event);
  const events: AgentEvent[] = usage ? [{ type: 'usage', usage }] : [];
  const text = asString(event.result);
  if (event.is_error === false) {
    return [
      ...events,
      { type: 'verdict', ok: true, answer: earlierParts + (text ?? ''), cut: event.stop_reason === 'max_tokens' },
    ];
  }
  const errors = asArray(event.errors).flatMap((error) => asString(error) ?? []);
  const message = text ?? (errors.join('\n') || (asString(event.subtype) ?? 'The run failed.'));
  const code = failureCodeOf(`${message} ${apiError}`, asNumber(event.api_error_status));
  return [...events, { type: 'verdict', ok: false, message, code }];
}

/** `modelUsage` is a running total across resumes, and `usage` leaves out an advisor model. */
function runUsage(event: JsonObject): Usage | undefined {
  const perModel = event.model_usage_since_last_result;
  if (!isObject(perModel)) return mainModelUsage(event.usage);
  const entries = Object.entries(perModel).map(([model, usage]) => [model, modelUsage(asObject(usage))] as const);
  if (entries.length === 0) return undefined;
  return { ...sumUsage(entries.map(([, usage]) => usage)), byModel: Object.fromEntries(entries) };
}

function modelUsage(usage: JsonObject): TokenUsage {
  const { inputTokens, cacheReadInputTokens, cacheCreationInputTokens, outputTokens, costUSD } = usage;
  const tokens = tokensOf([inputTokens, cacheReadInputTokens, cacheCreationInputTokens, outputTokens]);
  return sumUsage([{ ...tokens, costUsd: asNumber(costUSD) }]);
}

function mainModelUsage(usage: unknown): TokenUsage | undefined {
  if (!isObject(usage)) return undefined;
  return tokensOf([
    usage.input_tokens,
    usage.cache_read_input_tokens,
    usage.cache_creation_input_tokens,
    usage.output_tokens,
  ]);
}

function tokensOf(counts: [fresh: unknown, cacheRead: unknown, cacheWrite: unknown, output: unknown]): TokenUsage {
  const [fresh = 0, cacheRead = 0, cacheWrite = 0, output = 0] = counts.map(asNumber);
  return { inputTokens: fresh + cacheRead + cacheWrite, cachedInputTokens: cacheRead, outputTokens: output };
}
