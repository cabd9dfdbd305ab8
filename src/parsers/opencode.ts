import { asArray, asNumber, asObject, asString, parseJson, type JsonObject } from '../common/json.js';
import { sumUsage, type TokenUsage } from '../common/usage.js';
import { MAX_ANSWER_CHARS, type AgentEvent, type Parser } from './events.js';
import { failureCodeOf, isQuotaSpent } from './failure.js';
import { deniedEvent } from './tool-calls.js';

/** Starts every refusal by the hub's plugin inside OpenCode. */
export const GUARD_REFUSAL = 'local-agent-hub refused this:';
/** Starts a line of stderr by which that plugin adds a warning to the run. The warning follows as JSON. */
const GUARD_WARNING = 'local-agent-hub warns:';

const DENIALS = [
  'The user has specified a rule',
  'The user rejected permission',
  'Model tried to call unavailable tool',
  GUARD_REFUSAL,
];
const EDITING_TOOLS = new Set(['edit', 'write', 'patch', 'apply', 'apply_patch', 'multiedit']);
const SERVER_ERROR = /server error|internal|gateway|timed? ?out|\b500\b/i;
const KNOWN_FINISH_REASONS: unknown[] = ['stop', 'length', 'content-filter', 'tool-calls'];
const MAX_UNKNOWN_FINISHES = 3;

/** Reads `opencode run --format json`. It has no result event: the last step's reason is the verdict. */
export function createOpenCodeParser(): Parser {
  let sessionId: string | undefined;
  let usage = sumUsage([]);
  let message = { id: undefined as unknown, text: '' };
  let lastToolMessageId: unknown;
  let unknownFinishes = 0;

  function text(part: JsonObject): AgentEvent[] {
    if (part.synthetic === true) return [{ type: 'working', label: 'compacting the conversation' }];
    const said = asString(part.text) ?? '';
    const continues = part.messageID === message.id && message.text.length < MAX_ANSWER_CHARS;
    message = { id: part.messageID, text: continues ? message.text + said : said };
    return [{ type: 'text', text: said, ...(continues && message.text !== said && { continues }) }];
  }

  function stepFinish(part: JsonObject): AgentEvent[] {
    usage = sumUsage([usage, stepUsage(part)]);
    const events: AgentEvent[] = [{ type: 'usage', usage }];
    const answer = part.messageID === message.id ? message.text : '';
    if (part.reason === 'stop') events.push({ type: 'verdict', ok: true, answer });
    if (part.reason === 'length') events.push({ type: 'verdict', ok: true, answer, cut: true });
    if (part.reason === 'content-filter') {
      events.push({ type: 'verdict', ok: false, message: "The provider's content filter stopped the answer." });
    }
    const isUnknown = !KNOWN_FINISH_REASONS.includes(part.reason) && part.messageID !== lastToolMessageId;
    unknownFinishes = isUnknown ? unknownFinishes + 1 : 0;
    if (isUnknown) events.push(unknownFinishRetry(answer, unknownFinishes >= MAX_UNKNOWN_FINISHES));
    return events;
  }

  function eventsOf(event: JsonObject): AgentEvent[] {
    const part = asObject(event.part);
    switch (event.type) {
      case 'step_start':
      case 'reasoning':
        return [{ type: 'working', label: 'thinking' }];
      case 'text':
        return text(part);
      case 'tool_use':
        lastToolMessageId = part.messageID;
        return toolUse(part);
      case 'step_finish':
        return stepFinish(part);
      case 'error':
        return [failure(asObject(event.error))];
      default:
        return [];
    }
  }

  return {
    event(value) {
      const event = asObject(value);
      const id = asString(event.sessionID);
      if (sessionId !== undefined || id === undefined) return eventsOf(event);
      sessionId = id;
      return [{ type: 'session', id }, ...eventsOf(event)];
    },
    stderrLine: (line) => (line.startsWith(GUARD_WARNING) ? guardWarning(line) : retryEvents(line)),
  };
}

export function guardWarningLine(message: string): string {
  return `${GUARD_WARNING} ${JSON.stringify(message)}\n`;
}

function guardWarning(line: string): AgentEvent[] {
  const message = asString(parseJson(line.slice(GUARD_WARNING.length)));
  return message === undefined ? [] : [{ type: 'warning', message }];
}

/** OpenCode asks again at once after a reply whose finish reason it does not know, without any limit. */
function unknownFinishRetry(text: string, endless: boolean): AgentEvent {
  if (text)
    return {
      type: 'retry',
      message: 'The reply came without a known finish reason, so it may be incomplete.',
      endless,
    };
  const message = "The reply was empty and had no finish reason, as when a proxy's page answers in place of the model.";
  return { type: 'retry', message, code: 'model_unreachable', endless };
}

function stepUsage(part: JsonObject): TokenUsage {
  const tokens = asObject(part.tokens);
  const cache = asObject(tokens.cache);
  const count = (value: unknown): number => asNumber(value) ?? 0;
  return {
    inputTokens: count(tokens.input) + count(cache.read) + count(cache.write),
    cachedInputTokens: count(cache.read),
    outputTokens: count(tokens.output) + count(tokens.reasoning),
    // OpenCode reports 0 for a model whose price it does not know.
    costUsd: count(part.cost) > 0 ? count(part.cost) : undefined,
  };
}

function toolUse(part: JsonObject): AgentEvent[] {
  const tool = asString(part.tool) ?? 'unknown';
  const state = asObject(part.state);
  const input = asObject(state.input);
  const status = asString(state.status);
  const target = asString(input.filePath ?? input.path ?? input.file ?? input.command);
  const events: AgentEvent[] = [{ type: 'tool', tool, status, target }];

  const refusal = asString(state.error) ?? (tool === 'invalid' ? asString(input.error) : undefined) ?? '';
  if (DENIALS.some((denial) => refusal.startsWith(denial))) {
    const attempt = tool === 'invalid' ? (asString(input.tool) ?? tool) : tool;
    events.push(deniedEvent({ tool: attempt, target }));
  }
  if (status !== 'completed' || !EDITING_TOOLS.has(tool)) return events;
  const patched = asArray(asObject(state.metadata).files).map(asObject);
  const paths = target === undefined ? patched.flatMap((file) => [file.filePath, file.movePath]) : [target];
  return events.concat(paths.filter((path) => typeof path === 'string').map((path) => ({ type: 'file_change', path })));
}

/** Only the message is taken: the rest of `data` holds response headers and bodies. */
function failure(error: JsonObject): AgentEvent {
  const data = asObject(error.data);
  const message = asString(data.message) ?? asString(error.name) ?? 'Unknown error';
  // OpenCode compacts the conversation and goes on, which can take minutes.
  if (error.name === 'ContextOverflowError') return { type: 'retry', message };
  const code = error.name === 'ProviderAuthError' ? 'not_logged_in' : failureCodeOf(message, asNumber(data.statusCode));
  return { type: 'verdict', ok: false, message, code };
}

/** Retries show only in the log, without status or delay. */
function retryEvents(line: string): AgentEvent[] {
  if (!line.includes('message="stream error"')) return [];
  const logged = /error\.error="((?:[^"\\]|\\.){0,4000})/.exec(line)?.[1] ?? 'The request to the model failed.';
  const message = logged.replace(/^AI_\w+: /, '').replaceAll('\\"', '"');
  const code = failureCodeOf(message);
  const mayBeLimit = code === 'rate_limited' || (code === undefined && !SERVER_ERROR.test(message));
  return [
    {
      type: 'retry',
      message,
      code,
      wait: mayBeLimit ? 'unannounced' : undefined,
      ...(isQuotaSpent(message) && { quotaSpent: true }),
    },
  ];
}
