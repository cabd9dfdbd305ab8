import { setAwakeTimer, type AwakeTimer } from '../../common/awake-time.js';
import { DURATIONS } from '../../common/durations.js';
import { HubError } from '../../common/errors.js';
import type { AgentEvent, RetryNotice } from '../../parsers/events.js';
import { cliFailure } from './cli-failure.js';
import type { EventTotals } from './event-totals.js';

/** Before any work: how long failures of each kind may keep coming until the run is given up. */
const OUTAGE_MS = {
  not_logged_in: DURATIONS.authOutage,
  model_unreachable: DURATIONS.networkOutage,
  rate_limited: DURATIONS.rateOutage,
  session_not_found: 0,
};
const ENDLESS_HINT = "The CLI would have asked again for ever. Check the provider's base URL, or use another model.";

/** Stops a run that has nothing more to say, or cannot begin. `stop` gets no error if the verdict is in. */
export class StopTimers {
  readonly #totals: EventTotals;
  readonly #stop: (error?: HubError) => void;
  readonly #stall: AwakeTimer | undefined;
  #pending: AwakeTimer | undefined;
  #firstRetryAt: number | undefined;

  constructor(totals: EventTotals, stallSeconds: number, stop: (error?: HubError) => void) {
    this.#totals = totals;
    this.#stop = stop;
    const onStall = (): void => {
      const cause = totals.lastRetry ? ` It was retrying after: ${totals.lastRetry.message}` : '';
      stop(new HubError('stalled', `The agent did nothing for ${stallSeconds} s.${cause}`));
    };
    this.#stall = stallSeconds > 0 ? setAwakeTimer(onStall, stallSeconds * 1000) : undefined;
  }

  /** Call for each line of stdout, with the events that the totals have just taken from it. */
  onOutput(events: readonly AgentEvent[]): void {
    if (!events.some(({ type }) => type === 'retry')) this.#stall?.restart();
    this.onEvents(events);
  }

  onEvents(events: readonly AgentEvent[]): void {
    for (const event of events) {
      if (event.type === 'verdict') this.#schedule(DURATIONS.linger);
      else if (event.type === 'retry' && event.endless)
        this.#stop(new HubError(event.code ?? 'provider_error', event.message, ENDLESS_HINT));
      else if (this.#totals.verdict) continue;
      else if (event.type === 'retry' && event.quotaSpent) this.#stop(cliFailure('rate_limited', event.message));
      else if (this.#totals.hasWork) this.#pending?.clear();
      else if (event.type === 'retry') this.#onEarlyRetry(event);
    }
  }

  dispose(): void {
    this.#stall?.clear();
    this.#pending?.clear();
  }

  /** One such failure never ends a run: only more of them, or a wait that is too long. */
  #onEarlyRetry({ message, code, wait }: RetryNotice): void {
    this.#pending?.clear();
    const failingMs = performance.now() - (this.#firstRetryAt ??= performance.now());
    if (code !== undefined && failingMs > OUTAGE_MS[code]) this.#stop(cliFailure(code, message));
    else if (typeof wait === 'number' && (code === 'rate_limited' ? failingMs : 0) + wait > DURATIONS.retryWait) {
      // A shorter wait may be the CLI's own backoff, which says nothing of the provider's limit.
      this.#stop(
        wait > DURATIONS.retryWait
          ? cliFailure('rate_limited', `${message} The provider asks for a wait of ${Math.round(wait / 1000)} s.`, wait)
          : cliFailure('rate_limited', message),
      );
    } else if (wait === 'unannounced') {
      this.#schedule(
        Math.max(DURATIONS.retryWait - failingMs, DURATIONS.retryWait / 2),
        cliFailure('rate_limited', message),
      );
    }
  }

  #schedule(delayMs: number, error?: HubError): void {
    this.#pending?.clear();
    this.#pending = setAwakeTimer(() => this.#stop(error), delayMs);
  }
}
