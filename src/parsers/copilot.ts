import { asArray, asNumber, asObject, asString, parseJson, type JsonObject } from '../common/json.js';
import { sumUsage, type TokenUsage, type Usage } from '../common/usage.js';
import { MAX_ANSWER_CHARS, type AgentEvent, type FailureCode, type Parser, type ToolActivity } from './events.js';
import { failureCodeOf, isQuotaSpent } from './failure.js';
import { deniedEvent, OpenCalls } from './tool-calls.js';

const USAGE_RECORD = 'session.usage_record';
/** GitHub's names for an allowance that is used up. */
const SPENT_QUOTA = /^(?:quota|(?:session_)?quota_exceeded|billing_not_configured|user_weekly_rate_limited)$/;
const CODE_BY_ERROR_TYPE = new Map<unknown, FailureCode>([
  ['authentication', 'not_logged_in'],
  ['rate_limit', 'rate_limited'],
]);
/** The errors of a request that Copilot CLI sends again, beside those of the network and the server. */
const RETRIED_STATUSES = [401, 408, 429];
const LOGIN_CHECK_FAILED = /Failed to fetch [\w ]{1,30} user login(?: \((\d{3})\))?/;

/**
 * Reads `copilot --output-format json`. Success is a `result` with the exit code 0. Only that last event names the
 * session, so a run that chose its id gives it as `sessionId`.
 */
export function createCopilotParser(sessionId?: string): Parser {
  let hasStarted = false;
  let answer = '';
  /** The text of replies that an output limit cut off. The message that ends them holds only the last part. */
  let earlierParts = '';
  /** The text of the reply in progress. */
  let streamed = '';
  let model: string | undefined;
  let error: { message: string; code?: FailureCode } | undefined;
  const openCalls = new OpenCalls();

  /** A request that starts while text is pending continues a reply that the output limit cut off. */
  function requestStart(): AgentEvent[] {
    if (streamed === '') return [];
    const part: AgentEvent = { type: 'text', text: streamed, continues: earlierParts !== '' };
    [earlierParts, streamed] = [earlierParts + streamed, ''];
    return [part];
  }

  function message(data: JsonObject): AgentEvent[] {
    const [text, name] = [asString(data.content) ?? '', asString(data.model)];
    const events: AgentEvent[] = name && name !== model ? [{ type: 'model', name }] : [];
    if (text !== '') events.push({ type: 'text', text, ...(earlierParts !== '' && { continues: true }) });
    answer = earlierParts + text || answer;
    model = name ?? model;
    earlierParts = streamed = '';
    return events;
  }

  function toolStart(data: JsonObject): AgentEvent[] {
    answer = '';
    const { path, command, pattern } = asObject(data.arguments);
    const call = { tool: asString(data.toolName) ?? 'unknown', target: asString(command ?? pattern ?? path) };
    return openCalls.begin(data.toolCallId, call);
  }

  function toolEnd(data: JsonObject): AgentEvent[] {
    const call = openCalls.end(data.toolCallId);
    return call ? toolEvents(call, data) : [];
  }

  function result(event: JsonObject): AgentEvent[] {
    const id = sessionId === undefined ? asString(event.sessionId) : undefined;
    const session: AgentEvent[] = id === undefined ? [] : [{ type: 'session', id }];
    if (event.exitCode === 0) return [...session, { type: 'verdict', ok: true, answer: earlierParts || answer }];
    return [...session, { type: 'verdict', ok: false, ...(error ?? { message: 'The run failed.' }) }];
  }

  return {
    event(value) {
      const event = asObject(value);
      const data = asObject(event.data);
      switch (event.type) {
        case 'user.message':
          if (hasStarted) return [];
          hasStarted = true;
          return sessionId === undefined ? [] : [{ type: 'session', id: sessionId }];
        case 'model.call_start':
          return requestStart();
        case 'assistant.message_start':
          return [{ type: 'working', label: 'answering' }];
        case 'assistant.message_delta':
          if (earlierParts.length + streamed.length < MAX_ANSWER_CHARS) streamed += asString(data.deltaContent) ?? '';
          return [];
        case 'assistant.message':
          return message(data);
        case 'tool.execution_start':
          return toolStart(data);
        case 'tool.execution_complete':
          return toolEnd(data);
        case 'model.call_failure':
          streamed = '';
          return retryEvents(data);
        case 'session.warning':
          return warningEvents(data);
        case 'session.error':
          error = describeFailure(asString(data.message) ?? 'The run failed.', data);
          return [];
        case 'result':
          return result(event);
        default:
          return [];
      }
    },
    stderrLine: (line) => (hasStarted ? [] : startFailure(line)),
  };
}

/** A failure to sign in comes before any event, and only on stderr. */
function startFailure(line: string): AgentEvent[] {
  if (line.includes('No authentication information'))
    return [{ type: 'verdict', ok: false, message: 'Copilot CLI has no login and no token.', code: 'not_logged_in' }];
  if (line.includes('could not be read from credential storage'))
    return [{ type: 'verdict', ok: false, message: line.trim(), code: 'not_logged_in' }];
  const [whole, status] = LOGIN_CHECK_FAILED.exec(line) ?? [];
  if (whole === undefined) return [];
  const message = line.trim();
  const code = failureCodeOf(message, status === undefined ? undefined : Number(status)) ?? 'model_unreachable';
  return [{ type: 'verdict', ok: false, message, code }];
}

function toolEvents(call: ToolActivity, data: JsonObject): AgentEvent[] {
  const status = data.success === true ? 'completed' : 'error';
  const { code, message } = asObject(data.error);
  const isDenied = code === 'denied' || /^Tool '.*' does not exist/.test(asString(message) ?? '');
  const changes = asArray(data.fileEdits).map(asObject);
  return [
    { type: 'tool', ...call, status },
    ...(isDenied ? [deniedEvent(call)] : []),
    ...changes.map(({ path, kind }): AgentEvent => ({
      type: 'file_change',
      path: asString(path) ?? '',
      kind: asString(kind),
    })),
  ];
}

/** A run has no MCP servers, so what a policy says of them is of no interest. */
function warningEvents({ message }: JsonObject): AgentEvent[] {
  const text = asString(message);
  return text === undefined || text.includes('MCP server') ? [] : [{ type: 'warning', message: text }];
}

function retryEvents(data: JsonObject): AgentEvent[] {
  const status = asNumber(data.statusCode);
  if (status !== undefined && status < 500 && !RETRIED_STATUSES.includes(status)) return [];
  const raw = asString(data.errorMessage) ?? 'The request failed.';
  const body = parseJson(raw);
  const said = asString(body) ?? asString(asObject(body).message) ?? raw;
  const failure = describeFailure(status === undefined ? said : `HTTP ${status}: ${said}`, data);
  return [{ type: 'retry', ...failure, quotaSpent: namesSpentQuota(data) || isQuotaSpent(raw) }];
}

function namesSpentQuota({ statusCode, errorType, errorCode }: JsonObject): boolean {
  return statusCode === 402 || [errorType, errorCode].some((name) => SPENT_QUOTA.test(asString(name) ?? ''));
}

/** The hub's classifier tells a spent quota from a passing limit by the message, which GitHub words in many ways. */
function describeFailure(said: string, data: JsonObject): { message: string; code?: FailureCode } {
  if (namesSpentQuota(data)) return { message: `The quota is spent: ${said}`, code: 'rate_limited' };
  return {
    message: said,
    code: CODE_BY_ERROR_TYPE.get(data.errorType) ?? failureCodeOf(said, asNumber(data.statusCode)),
  };
}

/** Adds up the requests in the text of a session's `events.jsonl`. */
export function usageInHistory(history: string): Usage | undefined {
  const byModel = new Map<string, TokenUsage>();
  for (const line of history.split('\n').filter((each) => each.includes(USAGE_RECORD))) {
    const { type, data } = asObject(parseJson(line));
    if (type !== USAGE_RECORD) continue;
    const usage = asObject(asObject(data).usage);
    const counts = [usage.inputTokens, usage.cacheReadTokens, usage.outputTokens].map(asNumber);
    const [inputTokens = 0, cachedInputTokens = 0, outputTokens = 0] = counts;
    const model = asString(usage.model) ?? 'unknown';
    byModel.set(model, sumUsage([byModel.get(model) ?? [], { inputTokens, cachedInputTokens, outputTokens }].flat()));
  }
  return byModel.size === 0 ? undefined : { ...sumUsage([...byModel.values()]), byModel: Object.fromEntries(byModel) };
}
