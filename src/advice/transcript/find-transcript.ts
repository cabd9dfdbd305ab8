import { messageOf } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { readTranscript, type Transcript } from './read-transcript.js';
import { redeemTicket } from './ticket.js';

export interface TranscriptRequest {
  shared: boolean;
  transport: 'stdio' | 'http';
  ticket: unknown;
}

/** The host's conversation, or the reason why the advisor does not get it. */
export async function findTranscript(
  hub: Hub,
  { shared, transport, ticket }: TranscriptRequest,
): Promise<{ transcript?: Transcript; reason?: string }> {
  if (!shared) return { reason: 'AGENT_SHARE_TRANSCRIPT is off.' };
  if (transport === 'http') return { reason: 'A transcript is never read over HTTP.' };
  if (ticket === undefined) {
    return { reason: 'The PreToolUse hook did not run, or does not see AGENT_SHARE_TRANSCRIPT=true.' };
  }
  try {
    const file = redeemTicket(hub.settings.stateDir, ticket);
    if (!file) return { reason: 'The ticket is unknown. The hook and the hub must have the same AGENT_STATE_DIR.' };
    const transcript = await readTranscript(file);
    return transcript.turns.length > 0 ? { transcript } : { reason: 'The transcript holds no turns yet.' };
  } catch (error) {
    return { reason: `The transcript cannot be read: ${messageOf(error)}.` };
  }
}
