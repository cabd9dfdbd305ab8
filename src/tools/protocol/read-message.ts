import { INVALID_REQUEST, PARSE_ERROR, parseJSONRPCMessage, type JSONRPCMessage } from '@modelcontextprotocol/server';
import { asObject, isObject } from '../../common/json.js';
import { IdScanner } from './id-scanner.js';

export interface ErrorReply {
  jsonrpc: '2.0';
  /** Null where the request has none that can be found. */
  id: string | number | null;
  error: { code: number; message: string };
}

export function errorReply(id: unknown, code: number, message: string): ErrorReply {
  return { jsonrpc: '2.0', id: typeof id === 'string' || typeof id === 'number' ? id : null, error: { code, message } };
}

export function invalidJsonReply(text: string): ErrorReply {
  const scanner = new IdScanner();
  scanner.add(Buffer.from(text));
  return errorReply(scanner.finish(), PARSE_ERROR, 'Parse error: the message is not valid JSON.');
}

/** The message, or the error that its sender is owed. A malformed notification or response is owed none. */
export function readMessage(value: unknown): { message?: JSONRPCMessage; reply?: ErrorReply } {
  try {
    return { message: parseJSONRPCMessage(value) };
  } catch {
    const fields = asObject(value);
    const isNotification = typeof fields.method === 'string' && !('id' in fields);
    const isResponse = !('method' in fields) && ('result' in fields || 'error' in fields);
    if (isNotification || isResponse) return {};
    return { reply: errorReply(fields.id, INVALID_REQUEST, `Invalid request: ${describeFault(value)}.`) };
  }
}

function describeFault(value: unknown): string {
  if (!isObject(value)) return 'a message must be one JSON object';
  if (value.jsonrpc !== '2.0') return 'jsonrpc must be "2.0"';
  if (typeof value.method !== 'string') return 'method must be a string';
  if (typeof value.id !== 'string' && !Number.isSafeInteger(value.id)) return 'id must be a string or an integer';
  if ('params' in value && !isObject(value.params)) return 'params must be an object, or be left out';
  return 'params._meta is malformed, or there is a key other than jsonrpc, id, method and params';
}
