import type { AgentEvent } from '../../parsers/events.js';

/** What an event shows the agent to be doing, if anything. Not redacted, and of any length. */
export function describeEvent(event: AgentEvent): string | undefined {
  switch (event.type) {
    case 'working':
      return event.label;
    case 'text':
      return `says: ${event.text}`;
    case 'command':
      return `ran ${event.command}`;
    case 'tool':
      return `${event.tool} ${event.target ?? ''}`;
    case 'file_change':
      return `changed ${event.path}`;
    case 'retry':
      return `retrying after: ${event.message}`;
    case 'denied':
      return `was denied: ${event.message}`;
    default:
      return undefined;
  }
}
