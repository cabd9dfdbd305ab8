import type { AgentEvent, ToolActivity } from './events.js';

/** The calls of tools that have begun and not ended, for a CLI that does not name the tool again in its result. */
export class OpenCalls {
  readonly #calls = new Map<unknown, ToolActivity>();

  begin(id: unknown, call: ToolActivity): AgentEvent[] {
    this.#calls.set(id, call);
    return [{ type: 'working', label: `${call.tool} ${call.target ?? ''}` }];
  }

  get(id: unknown): ToolActivity | undefined {
    return this.#calls.get(id);
  }

  end(id: unknown): ToolActivity | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }
}

/** Names the tool and its target. A CLI's own words for a denial are advice for the model. */
export function deniedEvent({ tool, target }: ToolActivity): AgentEvent {
  return { type: 'denied', message: `${tool} ${target ?? ''}`.trim() };
}
