import { asArray, asObject, asString, type JsonObject } from '../common/json.js';
import { failedRequest } from './acp-failure.js';
import { modelEvents, selectorIn } from './acp-options.js';
import { updatedCall, type ToolCall } from './acp-tools.js';
import { AcpTurn, type AcpSession } from './acp-turn.js';
import type { AgentEvent, Parser } from './events.js';

const OPENING_METHODS = ['session/new', 'session/load', 'session/resume'];
/** A run cannot go on after one of these has failed. */
const ESSENTIAL_METHODS = ['initialize', ...OPENING_METHODS, 'session/prompt'];

export interface AcpParser extends Parser {
  /** Takes a message that the hub, which is the client, sends to the agent. */
  sent(message: unknown): AgentEvent[];
  /** Whether a message of the agent's, which `event` has not seen yet, is a request or an awaited reply. */
  needsClient(message: JsonObject): boolean;
  /** All that is known of the call that a request for permission names. */
  toolCall(update: unknown): ToolCall;
  hasVerdict(): boolean;
}

/** Reads both sides of a conversation in the Agent Client Protocol, for a session in `cwd`. */
export function createAcpParser(cwd: string): AcpParser {
  // Each side numbers its own requests.
  const clientRequests = new Map<unknown, JsonObject>();
  const permissionRequests = new Map<unknown, JsonObject>();
  let sessionId: string | undefined;
  const session: AcpSession = { cwd, isNew: true, sendsErrorsAsText: false };
  /** Set from the prompt to its reply. What comes earlier is a loaded session's history. */
  let turn: AcpTurn | undefined;
  let hasVerdict = false;

  function reply({ id, result, error }: JsonObject): AgentEvent[] {
    const request = clientRequests.get(id);
    clientRequests.delete(id);
    const method = asString(request?.method) ?? '';
    if (!ESSENTIAL_METHODS.includes(method)) return [];
    const ended = turn;
    turn = undefined;
    hasVerdict = Boolean(error ?? ended);
    if (error) return [{ type: 'verdict', ...failedRequest(method, error) }];
    if (method === 'initialize') session.sendsErrorsAsText = asObject(asObject(result).agentInfo).name === 'Copilot';
    if (!OPENING_METHODS.includes(method)) return ended?.end(asObject(result)) ?? [];
    session.isNew = method === 'session/new';
    sessionId = asString(asObject(session.isNew ? result : request?.params).sessionId);
    if (sessionId === undefined) return [];
    return [{ type: 'session', id: sessionId }, ...modelEvents(selectorIn(asObject(result), 'model'))];
  }

  return {
    event(value) {
      const message = asObject(value);
      if (message.method === undefined) return reply(message);
      const params = asObject(message.params);
      if (message.method === 'session/request_permission') {
        permissionRequests.set(message.id, params);
        return turn?.permissionRequested(asObject(params.toolCall)) ?? [];
      }
      // A sub-agent may have a session of its own.
      const isOwnUpdate = message.method === 'session/update' && params.sessionId === sessionId;
      return (isOwnUpdate && turn?.update(asObject(params.update))) || [];
    },

    sent(value) {
      const message = asObject(value);
      if (message.method !== undefined) {
        if (message.id !== undefined) clientRequests.set(message.id, message);
        if (message.method === 'session/prompt') turn = new AcpTurn(session);
        return [];
      }
      const request = permissionRequests.get(message.id);
      permissionRequests.delete(message.id);
      if (!request || isAllowed(request, asObject(message.result))) return [];
      return turn?.permissionRefused(asObject(request.toolCall)) ?? [];
    },

    needsClient: ({ id, method }) => id !== undefined && (method !== undefined || clientRequests.has(id)),
    toolCall: (update) => turn?.toolCall(asObject(update)) ?? updatedCall(undefined, asObject(update)),
    hasVerdict: () => hasVerdict,
  };
}

function isAllowed({ options }: JsonObject, { outcome }: JsonObject): boolean {
  const chosen = asArray(options).find((option) => asObject(option).optionId === asObject(outcome).optionId);
  return asString(asObject(chosen).kind)?.startsWith('allow') === true;
}
