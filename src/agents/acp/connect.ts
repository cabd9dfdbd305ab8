import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { asHubError, HubError, messageOf } from '../../common/errors.js';
import { isObject } from '../../common/json.js';
import { createAcpParser } from '../../parsers/acp.js';
import type { Parser } from '../../parsers/events.js';
import type { ProcessInput } from '../../process/supervise.js';
import type { RunChannel } from '../agent.js';
import type { Conversation } from './conversation.js';

/**
 * Joins the agent's process to the protocol's SDK, which makes the requests and the replies. The parser sees both sides
 * as they pass, so it has the verdict even if the agent exits straight after its reply.
 */
export function connect(input: ProcessInput, run: RunChannel, conversation: Conversation): Parser {
  const parser = createAcpParser(conversation.task.cwd);
  let incoming: ReadableStreamDefaultController<AnyMessage> | undefined;
  const stream: Stream = {
    readable: new ReadableStream({
      start: (controller) => void (incoming = controller),
      cancel: () => (incoming = undefined),
    }),
    writable: new WritableStream({
      write(message) {
        run.emit(parser.sent(message));
        input.write(`${JSON.stringify(message)}\n`);
      },
    }),
  };
  import('./conversation.js')
    .then(({ converse }) => converse(stream, conversation, parser, run))
    .then(
      // An agent exits when its stdin closes.
      () => input.end(),
      (error: unknown) => run.stop(asHubError(error) ?? new HubError('agent_error', messageOf(error))),
    );

  return {
    event(value) {
      const isForSdk = isObject(value) && parser.needsClient(value);
      const events = parser.event(value);
      if (isForSdk) incoming?.enqueue(value as AnyMessage);
      return events;
    },
  };
}
