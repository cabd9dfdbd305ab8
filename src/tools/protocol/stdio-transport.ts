import { INVALID_REQUEST, type JSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { asObject, parseJson } from '../../common/json.js';
import { readLines } from '../../process/lines.js';
import { IdScanner } from './id-scanner.js';
import { errorReply, invalidJsonReply, readMessage, type ErrorReply } from './read-message.js';

const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
const MAX_BATCH_REPLIES = 100;
const TOO_LARGE = `Invalid request: the message has more than ${MAX_MESSAGE_BYTES} bytes. Put the bulk in a file and name that file.`;

/**
 * MCP on stdin and stdout, where a bad message costs only its own request. The SDK's transport closes on one that is
 * too large, and leaves a malformed one unanswered.
 */
export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;

  #isClosed = false;

  start(): Promise<void> {
    const close = (): void => void this.close();
    let oversized = new IdScanner();
    process.stdout.on('error', close);
    readLines(process.stdin, {
      maxLineBytes: MAX_MESSAGE_BYTES,
      onLine: (line) => this.#receive(line.trim()),
      onDroppedBytes: (bytes) => oversized.add(bytes),
      onDropped: () => {
        this.#refuse(errorReply(oversized.finish(), INVALID_REQUEST, TOO_LARGE));
        oversized = new IdScanner();
      },
    }).then(close, close);
    return Promise.resolve();
  }

  send(message: JSONRPCMessage | ErrorReply): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) reject(new Error('The connection is closed.'));
      else process.stdout.write(`${JSON.stringify(message)}\n`, (error) => (error ? reject(error) : resolve()));
    });
  }

  close(): Promise<void> {
    if (!this.#isClosed) {
      this.#isClosed = true;
      process.stdin.destroy();
      this.onclose?.();
    }
    return Promise.resolve();
  }

  #receive(line: string): void {
    if (line === '' || this.#isClosed) return;
    const value = parseJson(line);
    if (value === undefined) return this.#refuse(invalidJsonReply(line));
    if (Array.isArray(value)) return this.#refuseBatch(value);
    const { message, reply } = readMessage(value);
    if (reply) this.#refuse(reply);
    if (message) this.onmessage?.(message);
  }

  /** A client waits for each request of a batch by its id. */
  #refuseBatch(batch: unknown[]): void {
    const ids = batch.slice(0, MAX_BATCH_REPLIES).flatMap((message) => asObject(message).id ?? []);
    for (const id of ids.length > 0 ? ids : [null]) {
      this.#refuse(errorReply(id, INVALID_REQUEST, 'Invalid request: send one message on each line, not a batch.'));
    }
  }

  #refuse(reply: ErrorReply): void {
    this.send(reply).catch(() => undefined);
  }
}
