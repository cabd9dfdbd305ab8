import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../common/json.js';
import { sumUsage, type TokenUsage } from '../common/usage.js';
import { retryInThought } from './acp-failure.js';
import { modelEvents, selectorIn } from './acp-options.js';
import { describeCall, endedCallEvents, updatedCall, type ToolCall } from './acp-tools.js';
import { MAX_ANSWER_CHARS, type AgentEvent, type Verdict } from './events.js';
import { failureCodeOf } from './failure.js';

// Copilot CLI sends these notices as the model's text, each in one chunk, and ends with `end_turn` all the same.
const RETRY_NOTICE = /^Info: (.{0,300}) Retrying\.{3}$/;
const REFUSAL_NOTICE = 'Info: Operation cancelled by user';
const ERROR_NOTICE = /^Error: \S/;

const STOP_REASONS = new Map([
  ['refusal', 'The model refused to go on.'],
  ['max_turn_requests', 'The agent reached its limit of requests for one turn.'],
  ['cancelled', 'The agent cancelled its turn.'],
]);

export interface AcpSession {
  cwd: string;
  isNew: boolean;
  /** The agent is known to send its own errors as text. Another agent's text counts as one only if it reports no tokens. */
  sendsErrorsAsText: boolean;
}

/** What an ACP agent says between a prompt and its reply. */
export class AcpTurn {
  readonly #session: AcpSession;
  readonly #calls = new Map<unknown, ToolCall>();
  readonly #refused = new Set<unknown>();
  /** The text since the last tool event. */
  #answer = '';
  /** The last chunk, if it may be the agent's own error. It is held back, as text would show that a model responded. */
  #suspectedError = '';
  #isThinking = false;
  #tokens: TokenUsage | undefined;
  #costUsd: number | undefined;

  constructor(session: AcpSession) {
    this.#session = session;
  }

  update(update: JsonObject): AgentEvent[] {
    const wasThinking = this.#isThinking;
    this.#isThinking = false;
    const text = asString(asObject(update.content).text) ?? '';
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return [...this.#chunk(text), ...this.#addTokens(asObject(update._meta).usage)];
      case 'agent_thought_chunk':
        return retryInThought(text) ?? this.#think(wasThinking);
      case 'user_message_chunk':
        // What came before the user's message was history that the agent was slow to replay.
        this.#answer = this.#suspectedError = '';
        return [];
      case 'tool_call':
      case 'tool_call_update':
        return this.#toolEvents(update);
      case 'usage_update':
        return this.#takeCost(asObject(update.cost));
      case 'config_option_update':
        return modelEvents(selectorIn(update, 'model'));
      default:
        return [];
    }
  }

  /** Adds what `update` says to what is known of its call. */
  toolCall(update: JsonObject): ToolCall {
    const call = updatedCall(this.#calls.get(update.toolCallId), update);
    this.#calls.set(update.toolCallId, call);
    return call;
  }

  /** The agent asks for permission, so what it has said so far was narration. */
  permissionRequested(update: JsonObject): AgentEvent[] {
    this.#answer = this.#suspectedError = '';
    return [{ type: 'working', label: describeCall(this.toolCall(update)) }];
  }

  permissionRefused(update: JsonObject): AgentEvent[] {
    this.#refused.add(update.toolCallId);
    return [{ type: 'denied', message: describeCall(this.toolCall(update)) }];
  }

  end(reply: JsonObject): AgentEvent[] {
    this.#tokens = tokensIn(reply.usage) ?? this.#tokens;
    const model = asString(asObject(asArray(asObject(asObject(reply._meta).quota).model_usage).at(-1)).model);
    const modelAndUsage: AgentEvent[] = [
      ...(model ? [{ type: 'model', name: model } as const] : []),
      ...this.#usageEvents(),
    ];
    if (this.#suspectedError && (this.#session.sendsErrorsAsText || !this.#tokens)) {
      const message = this.#suspectedError;
      return [...modelAndUsage, { type: 'verdict', ok: false, message, code: failureCodeOf(message) }];
    }
    return [
      ...this.#appendText(''),
      ...modelAndUsage,
      { type: 'verdict', ...this.#verdict(asString(reply.stopReason)) },
    ];
  }

  #think(wasThinking: boolean): AgentEvent[] {
    this.#isThinking = true;
    return wasThinking ? [] : [{ type: 'working', label: 'thinking' }];
  }

  #verdict(stopReason = 'none'): Verdict {
    if (stopReason === 'end_turn') return { ok: true, answer: this.#answer };
    if (stopReason === 'max_tokens') return { ok: true, answer: this.#answer, cut: true };
    // The run then fails for want of an answer, and names what was refused.
    if (stopReason === 'cancelled' && this.#refused.size > 0) return { ok: true, answer: '' };
    return { ok: false, message: STOP_REASONS.get(stopReason) ?? `The agent gave the stop reason "${stopReason}".` };
  }

  #chunk(text: string): AgentEvent[] {
    if (text === '' || (text === REFUSAL_NOTICE && this.#refused.size > 0)) return [];
    const retry = RETRY_NOTICE.exec(text)?.[1];
    if (retry !== undefined) return [{ type: 'retry', message: retry }];
    const mayBeError =
      ERROR_NOTICE.test(text) && (this.#session.sendsErrorsAsText || this.#answer + this.#suspectedError === '');
    if (!mayBeError) return this.#appendText(text);
    const earlier = this.#appendText('');
    this.#suspectedError = text;
    return earlier;
  }

  #appendText(more: string): AgentEvent[] {
    const text = this.#suspectedError + more;
    this.#suspectedError = '';
    if (text === '' || this.#answer.length >= MAX_ANSWER_CHARS) return [];
    const continues = this.#answer.trim() !== '';
    this.#answer += text;
    return [{ type: 'text', text, ...(continues && { continues }) }];
  }

  #toolEvents(update: JsonObject): AgentEvent[] {
    const { toolCallId: id, status } = update;
    const narration = this.#appendText('');
    this.#answer = '';
    const call = this.toolCall(update);
    if (status !== 'completed' && status !== 'failed')
      return [...narration, { type: 'working', label: describeCall(call) }];
    this.#calls.delete(id);
    return this.#refused.has(id)
      ? narration
      : [...narration, ...endedCallEvents(call, status === 'completed', this.#session.cwd)];
  }

  /** Qwen Code reports each request's tokens on a chunk, and none in the reply. */
  #addTokens(usage: unknown): AgentEvent[] {
    const tokens = tokensIn(usage);
    if (!tokens) return [];
    this.#tokens = sumUsage([tokens, ...(this.#tokens ? [this.#tokens] : [])]);
    return this.#usageEvents();
  }

  /** The cost is the whole session's, so it is this turn's only in the first. */
  #takeCost({ amount, currency }: JsonObject): AgentEvent[] {
    if (currency !== 'USD' || !this.#session.isNew) return [];
    this.#costUsd = asNumber(amount);
    return this.#usageEvents();
  }

  #usageEvents(): AgentEvent[] {
    if (!this.#tokens && !this.#costUsd) return [];
    const cost = this.#costUsd ? { costUsd: this.#costUsd } : {};
    return [{ type: 'usage', usage: { ...(this.#tokens ?? sumUsage([])), ...cost } }];
  }
}

/** Agents differ in whether the input includes the cached part and the output the thoughts. The total shows which. */
function tokensIn(usage: unknown): TokenUsage | undefined {
  if (!isObject(usage)) return undefined;
  const count = (name: string): number => Math.max(asNumber(usage[`${name}Tokens`]) ?? 0, 0);
  const [input, output, cached] = [count('input'), count('output'), count('cachedRead')];
  if (input + output + cached === 0) return undefined;
  const uncounted = Math.max(count('total') - input - output, 0);
  const thoughts = Math.min(count('thought'), uncounted);
  return { inputTokens: input + uncounted - thoughts, cachedInputTokens: cached, outputTokens: output + thoughts };
}
