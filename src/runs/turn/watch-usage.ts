import type { Cli, Driver } from '../../agents/agent.js';
import { DURATIONS } from '../../common/durations.js';
import { totalTokens } from '../../common/format.js';
import type { Hub } from '../../hub/hub.js';
import type { AgentEvent } from '../../parsers/events.js';
import type { EventTotals } from './event-totals.js';

/**
 * Reads the spend of a CLI that reports it only when its turn ends: now and then, so that a cap or a killed hub does not
 * miss it, and once more if the turn is cut off. Returns the function to call when the CLI has ended.
 */
export function watchUsage(
  { settings }: Hub,
  { storedUsage }: Driver,
  cli: Cli,
  totals: EventTotals,
  onEvent: (event: AgentEvent, kept?: AgentEvent) => void,
): () => Promise<void> {
  if (!storedUsage) return () => Promise.resolve();
  const look = async (): Promise<void> => {
    if (!totals.hasWork || (totals.verdict?.ok && !storedUsage.isOnlySource) || totals.sessionId === undefined) return;
    const usage = await storedUsage.read(totals.sessionId, cli);
    if (!usage || totalTokens(usage) <= (totals.usage ? totalTokens(totals.usage) : 0)) return;
    const event = { type: 'usage', usage } as const;
    onEvent(event, totals.add(event));
  };
  let looking = Promise.resolve();
  const lookAgain = (): Promise<void> => (looking = looking.then(look));
  const isWatched = !storedUsage.isCostly || settings.dailyTokens !== undefined;
  const timer = isWatched ? setInterval(() => void lookAgain(), DURATIONS.usagePoll) : undefined;
  return () => {
    clearInterval(timer);
    return lookAgain();
  };
}
