import { asArray, asNumber, asObject, asString, type JsonObject } from '../common/json.js';
import type { TokenUsage } from '../common/usage.js';
import type { AgentEvent, Parser } from './events.js';
import { failureCodeOf } from './failure.js';

/** A wait this long is beyond Codex's own backoff, so it comes from a Retry-After header. */
const LONG_WAIT_SECONDS = 20;

export const PATCH_TOOL = 'apply_patch';
const NOT_STARTED = 'exec_command failed: CreateProcess { message: ';
/** Of a command's failures to start, only this one is also an event on stdout. */
const START_FAILED = 'Failed to create unified exec process';
/** Codex turns down a forced removal, as its sandbox would any other write. On Windows it gives no such reason. */
const REFUSED_WRITE =
  /rm -f style commands are not permitted|(?:^|[\s'"`;&|(])(?:del|erase|rd|ri|rm|rmdir|Remove-Item)\s.*blocked by policy$/i;

/** Reads `codex exec --json`. Only `turn.completed` is success. */
export function createCodexParser(): Parser {
  let answer = '';

  function completedItem(item: JsonObject): AgentEvent[] {
    if (item.type !== 'agent_message') return activityOf(item);
    const text = asString(item.text) ?? '';
    if (item.phase !== 'commentary') answer = text;
    return [{ type: 'text', text }];
  }

  return {
    event(value) {
      const event = asObject(value);
      switch (event.type) {
        case 'thread.started':
          return typeof event.thread_id === 'string' ? [{ type: 'session', id: event.thread_id }] : [];
        case 'item.started':
          return [{ type: 'working', label: labelOf(asObject(event.item)) }];
        case 'item.completed':
          return completedItem(asObject(event.item));
        case 'error': {
          const message = asString(event.message) ?? 'Unknown error';
          return [{ type: 'retry', message, code: failureCodeOf(message) }];
        }
        case 'turn.completed': {
          const usage = codexUsage(event.usage);
          return [...(usage ? [{ type: 'usage', usage } as const] : []), { type: 'verdict', ok: true, answer }];
        }
        case 'turn.failed': {
          const message = asString(asObject(event.error).message) ?? 'The turn failed.';
          return [{ type: 'verdict', ok: false, message, code: failureCodeOf(message) }];
        }
        default:
          return [];
      }
    },
    stderrLine: stderrEvents,
  };
}

/** A rejected patch or command leaves no event, and a retry's event does not say how long Codex waits. */
function stderrEvents(line: string): AgentEvent[] {
  const rejection = line.indexOf('patch rejected:');
  if (rejection >= 0) return [{ type: 'denied', message: line.slice(rejection) }];
  if (line.includes(NOT_STARTED)) return blockedCommand(line.slice(line.indexOf(NOT_STARTED) + NOT_STARTED.length));
  const seconds = line.includes('responses_retry') ? Number(/ delay=([\d.]+)s /.exec(line)?.[1]) : 0;
  if (!(seconds >= LONG_WAIT_SECONDS)) return [];
  return [
    { type: 'retry', message: 'The provider turned the request away.', code: 'rate_limited', wait: seconds * 1000 },
  ];
}

/** `logged` is the reason in Rust's debug form, quoted twice. */
function blockedCommand(logged: string): AgentEvent[] {
  if (logged.includes(START_FAILED)) return [];
  const unescapeOnce = (text: string): string => text.replace(/\\(["\\])/g, '$1');
  const message = unescapeOnce(unescapeOnce(logged)).replace(/^"\w+\("|"\)" }\s*$/g, '');
  const denied = { type: 'denied', message } as const;
  if (REFUSED_WRITE.test(message)) return [denied];
  const command = /^`(.*)` rejected: /.exec(message)?.[1] ?? '';
  return [denied, { type: 'command', command, status: 'blocked', outputPreview: message }];
}

/** The thread's running total, across resumes. */
export function codexUsage(value: unknown): TokenUsage | undefined {
  const usage = asObject(value);
  const inputTokens = asNumber(usage.input_tokens);
  if (inputTokens === undefined) return undefined;
  return {
    inputTokens,
    cachedInputTokens: asNumber(usage.cached_input_tokens) ?? 0,
    outputTokens: asNumber(usage.output_tokens) ?? 0,
  };
}

function labelOf(item: JsonObject): string {
  if (item.type === 'command_execution') return `running ${asString(item.command) ?? 'a command'}`;
  return item.type === 'file_change' ? 'editing files' : 'working';
}

function activityOf(item: JsonObject): AgentEvent[] {
  const status = asString(item.status);
  switch (item.type) {
    case 'command_execution': {
      const command = asString(item.command) ?? '';
      const outputPreview = asString(item.aggregated_output);
      const exitCode = asNumber(item.exit_code);
      const neverStarted = exitCode === -1 && outputPreview?.startsWith(START_FAILED);
      return [{ type: 'command', command, exitCode, status: neverStarted ? 'blocked' : status, outputPreview }];
    }
    case 'file_change':
      if (status === 'failed') {
        return [
          { type: 'tool', tool: PATCH_TOOL, status },
          { type: 'warning', message: 'A patch could not be applied.' },
        ];
      }
      return asArray(item.changes)
        .map(asObject)
        .map((change) => ({ type: 'file_change', path: asString(change.path) ?? '', kind: asString(change.kind) }));
    case 'error':
      return [{ type: 'warning', message: asString(item.message) ?? 'Unknown warning' }];
    case 'reasoning':
      return [{ type: 'working', label: 'thinking' }];
    default:
      return [];
  }
}
