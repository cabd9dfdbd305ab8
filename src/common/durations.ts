import { asNumber, asObject, parseJson } from './json.js';

/** The waits that a test would otherwise sit through, in milliseconds. */
const DEFAULTS = {
  /** The shortest timeout that a call may ask for. */
  minTimeout: 10_000,
  /** From SIGTERM to SIGKILL. */
  termGrace: 5000,
  /** How long a stop waits for a CLI to save a login that it may be refreshing. It counts towards `termGrace`. */
  loginHold: 5000,
  /** How long a CLI waits to start while others refresh the same login. */
  refreshQueue: 30_000,
  /** How long a cancel waits for the run's owner: its `termGrace`, and time to write its result. */
  ownerGrace: 10_000,
  /** A run that is this far past its deadline is stuck. Collecting a large patch takes much less. */
  overdue: 120_000,
  /** An overdue owner whose heartbeat is watched to stand still for this long is frozen. */
  frozen: 12_000,
  /** How long a CLI may stay up after its verdict. */
  linger: 3000,
  /** Before any work: how long failures of each kind may keep coming until the run is given up. */
  authOutage: 1000,
  networkOutage: 5000,
  rateOutage: 45_000,
  /** Before any work: the longest wait for a retry. It is longer than any pause in a CLI's own backoff. */
  retryWait: 65_000,
  /** How long a declared agent may take to answer the protocol's first request. */
  handshake: 45_000,
  /** How long a spent quota is believed if the provider names no time for its reset. */
  unknownReset: 3_600_000,
  /** Between two looks at the spend of a CLI that reports none until its turn ends. */
  usagePoll: 5000,
  /** Between progress messages while nothing happens. One host drops a call that has been silent for 60 s. */
  progressHeartbeat: 10_000,
  /** An advisor session's lock whose heartbeat stands still for this long was left by a hub that died. */
  abandonedSession: 10_000,
  /** How long a typed prompt waits for a pipe that stays silent. */
  silentPipe: 3000,
  /** How long `ps` may take. */
  psQuery: 4000,
  /** On Windows: how long a CLI may outlive its hub or a stop before it is ended without a listing. Over `loginHold`. */
  orphanGrace: 6000,
  /** How long the project's `setup` may take in a new worktree. */
  setup: 300_000,
  /** The shortest limit for a solve's check that passed on the starting state. */
  hangingCheck: 120_000,
  /** What a workflow may take beyond the time limits of its agents, for the hub's own steps. */
  workflowSlack: 300_000,
};

export type Durations = typeof DEFAULTS;

/** For the tests alone: a JSON object that replaces some of the durations, in this process and those that it starts. */
export const DURATIONS_VARIABLE = 'LOCAL_AGENT_HUB_DURATIONS';

const injected = asObject(parseJson(process.env[DURATIONS_VARIABLE] ?? '{}'));

export const DURATIONS: Durations = { ...DEFAULTS };
for (const name of Object.keys(DEFAULTS) as (keyof Durations)[])
  DURATIONS[name] = asNumber(injected[name]) ?? DEFAULTS[name];
