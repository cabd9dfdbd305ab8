import { totalTokens } from '../common/format.js';
import { asNumber, asObject, asString, type JsonObject } from '../common/json.js';
import { sumUsage, type TokenUsage } from '../common/usage.js';
import { MAX_ANSWER_CHARS, type AgentEvent, type FailureCode, type Parser } from './events.js';
import { failureCodeOf, isQuotaSpent } from './failure.js';
import { deniedEvent, OpenCalls } from './tool-calls.js';

export const EDITING_TOOLS = ['write_file', 'replace'];
export const SHELL_TOOL = 'run_shell_command';

const DENIAL = /^(?:tool_not_registered|policy_violation|path_not_in_workspace)$/;
/** Names for which Gemini CLI picks a model by itself. */
const MODEL_ALIAS = /^(?:auto(?:-.*)?|pro|flash|flash-lite)$/;
const RETRY =
  /^Attempt \d+ failed(?: with (?:status )?(\d{3}))?(.*?)\.? Retrying (?:after (\d+)ms|with backoff)\.{3}(.*)/;
/** Gemini CLI adds one of these to every 429, and each has the word "quota", also where none is spent. */
const RATE_LIMIT_ADVICE = /\n+(?:Please wait and try again later|Possible quota limitations|\S* Tip: The shared)[^]*/;
/** What Gemini CLI prints in place of any event when it has no way to sign in. */
const NO_LOGIN =
  /Please set an Auth method|When using (?:Gemini API|Vertex AI), you must specify|Manual authorization is required|Invalid auth method selected|auth(?:entication)? type .{0,60}enforced|enforced authentication type/;

/** Gemini CLI leaves comments and invisible characters out of its record of a reply. */
const NOT_RECORDED = /<!--|\p{Cf}/u;
const RESTARTED_REPLY_WARNING =
  'The reply broke off and the model began again. The text before that is only in the events.';

/**
 * Reads `gemini --output-format stream-json`. Success is a `result` whose status says so, whatever the exit code.
 * No event marks a reply that broke off and was asked for again, so `recordedAnswer` gives the one that counted.
 */
export function createGeminiParser(recordedAnswer?: () => string | undefined): Parser {
  let hasStarted = false;
  /** The text since the last tool event. The `result` has none. */
  let answer = '';
  let lastError: string | undefined;
  const openCalls = new OpenCalls();

  function assistantText(text: string): AgentEvent[] {
    if (text === '' || answer.length >= MAX_ANSWER_CHARS) return [];
    const continues = answer.trim() !== '';
    answer += text;
    return [{ type: 'text', text, ...(continues && { continues }) }];
  }

  function toolUse(event: JsonObject): AgentEvent[] {
    answer = '';
    const { file_path, command, pattern, dir_path } = asObject(event.parameters);
    const tool = asString(event.tool_name) ?? 'unknown';
    const target = asString(file_path ?? command ?? pattern ?? dir_path);
    return openCalls.begin(event.tool_id, { tool, target });
  }

  function toolResult(event: JsonObject): AgentEvent[] {
    answer = '';
    const call = openCalls.end(event.tool_id);
    if (!call) return [];
    const failed = event.status !== 'success';
    const events: AgentEvent[] = [{ type: 'tool', ...call, status: failed ? 'error' : 'completed' }];
    if (failed && isDenial(asObject(event.error))) events.push(deniedEvent(call));
    if (!failed && call.target && EDITING_TOOLS.includes(call.tool))
      events.push({ type: 'file_change', path: call.target });
    return events;
  }

  function result(event: JsonObject): AgentEvent[] {
    const events = usageEvents(asObject(asObject(event.stats).models));
    if (event.status === 'success') return [...events, ...successEvents(answer, recordedAnswer?.())];
    const said = asString(asObject(event.error).message) ?? lastError ?? 'The run failed.';
    return [...events, { type: 'verdict', ok: false, ...describeFailure(said) }];
  }

  return {
    event(value) {
      const event = asObject(value);
      switch (event.type) {
        case 'init':
          hasStarted = true;
          return startEvents(event);
        case 'message':
          return event.role === 'assistant' ? assistantText(asString(event.content) ?? '') : [];
        case 'tool_use':
          return toolUse(event);
        case 'tool_result':
          return toolResult(event);
        case 'error':
          lastError = asString(event.message);
          return lastError === undefined ? [] : [{ type: 'warning', message: lastError }];
        case 'result':
          return result(event);
        default:
          return [];
      }
    },
    stderrLine: (line) => [...retryEvents(line), ...(hasStarted ? [] : startFailure(line))],
  };
}

/** If the streamed text ends in the recorded answer, the text before that is an attempt that broke off. */
function successEvents(streamed: string, recorded: string | undefined): AgentEvent[] {
  const before = recorded && streamed.trim().endsWith(recorded) ? streamed.trim().slice(0, -recorded.length) : '';
  if (!recorded || before === '' || NOT_RECORDED.test(before)) return [{ type: 'verdict', ok: true, answer: streamed }];
  return [
    { type: 'warning', message: RESTARTED_REPLY_WARNING },
    { type: 'verdict', ok: true, answer: recorded },
  ];
}

function isDenial({ type, message }: JsonObject): boolean {
  return DENIAL.test(asString(type) ?? '') || asString(message)?.startsWith('Path not in workspace') === true;
}

function startEvents(event: JsonObject): AgentEvent[] {
  const [id, name] = [asString(event.session_id), asString(event.model)];
  return [
    ...(id === undefined ? [] : [{ type: 'session', id } as const]),
    ...(!name || MODEL_ALIAS.test(name) ? [] : [{ type: 'model', name } as const]),
  ];
}

/** A small model may route the request. The one that used the most tokens gave the answer. */
function usageEvents(models: JsonObject): AgentEvent[] {
  const entries = Object.entries(models)
    .map(([model, stats]) => {
      const { input_tokens: input, cached, output_tokens: output, total_tokens: total } = asObject(stats);
      return [model, geminiUsage({ input, cached, output, total })] as const;
    })
    .filter(([, usage]) => totalTokens(usage) > 0)
    .sort(([, a], [, b]) => totalTokens(b) - totalTokens(a));
  if (!entries[0]) return [];
  const usage = { ...sumUsage(entries.map(([, each]) => each)), byModel: Object.fromEntries(entries) };
  return [
    { type: 'model', name: entries[0][0] },
    { type: 'usage', usage },
  ];
}

/** `output` leaves out the model's thoughts, which are billed as output and counted in the total. */
export function geminiUsage(tokens: JsonObject): TokenUsage {
  const counts = [tokens.input, tokens.cached, tokens.output, tokens.total].map(asNumber);
  const [input = 0, cached = 0, output = 0, total = 0] = counts;
  return { inputTokens: input, cachedInputTokens: cached, outputTokens: Math.max(output, total - input) };
}

function describeFailure(said: string, status?: number): { message: string; code?: FailureCode } {
  const message = said.replace(RATE_LIMIT_ADVICE, '').replace(/^\[API Error: ([^]*?)\]?$/, '$1');
  const code = failureCodeOf(message, RATE_LIMIT_ADVICE.test(said) ? 429 : status);
  // "fetch failed" is all that Node says of any failure to connect.
  return { message, code: code ?? (message.includes('fetch failed') ? 'model_unreachable' : undefined) };
}

/** Retries show only on stderr. */
function retryEvents(line: string): AgentEvent[] {
  const [whole, status, before = '', waitMs, after = ''] = RETRY.exec(line.slice(0, 4000)) ?? [];
  if (whole === undefined) return [];
  const said = `${status ? `HTTP ${status}: ` : ''}${(after || before.replace(/^:/, '')).trim()}`;
  // Gemini CLI names a wait only after a 429.
  const { message, code } = describeFailure(said, waitMs ? 429 : status ? Number(status) : undefined);
  return [{ type: 'retry', message, code, wait: waitMs ? Number(waitMs) : undefined, quotaSpent: isQuotaSpent(said) }];
}

function startFailure(line: string): AgentEvent[] {
  if (line.startsWith('Error resuming session'))
    return [{ type: 'verdict', ok: false, message: 'Gemini CLI has no such session.', code: 'session_not_found' }];
  const found = NO_LOGIN.exec(line)?.[0];
  if (found === undefined) return [];
  // Gemini CLI's "Please set" message names the run's own settings file, which is of no use to the user.
  const message = found.startsWith('Please set')
    ? 'Gemini CLI has no sign-in method selected, and no API key.'
    : found.startsWith('Manual')
      ? 'Gemini CLI has no Google login, or could not confirm its login with Google.'
      : line;
  return [{ type: 'verdict', ok: false, message, code: 'not_logged_in' }];
}
