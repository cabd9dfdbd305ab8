import type { Agent, Driver } from '../../agents/agent.js';
import type { ProjectConfig } from '../../config/project-config.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import type { Recorder } from '../../records/recorder.js';
import type { KnownSession } from '../../records/sessions.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import type { Seat } from '../fallback/seats.js';
import type { RunRequest } from '../request.js';
import type { RunFacts } from './build-outcome.js';
import { EventTotals } from './event-totals.js';

/** What a workflow may add to a request. It is never stored. */
export interface RunOptions {
  /** A new worktree begins with the files of this copy of the same `cwd`, and not with the checkout's. */
  startFrom?: PrivateCopy;
  /** A read-only run reads this copy of the same `cwd` in place of the checkout. */
  readIn?: PrivateCopy;
  /** A new worktree runs the `setup` of this project file, and not that of its own. */
  project?: ProjectConfig;
  /** That `setup` may run where no sandbox works, as a solve's checks may under AGENT_UNSANDBOXED_CHECKS. */
  mayBeUnsandboxed?: boolean;
  /** The CLI loads none of the repository's instruction files, skills or rules. */
  skipsProjectInstructions?: boolean;
  /** The member's seat in its group, which lets another stand in unless the run continues a session. */
  seat?: Seat;
}

/**
 * One member's part in a run that is in progress; a stand-in gets a new one. Each step adds what it learns, so a result
 * can be built wherever the run ends.
 */
export interface Run extends RunOptions {
  hub: Hub;
  request: RunRequest;
  context: CallContext;
  recorder: Recorder;
  totals: EventTotals;
  facts: RunFacts;
  /** Says what the run is doing, to the caller and in the record. */
  report: (activity: string) => void;
}

/** A run that has passed its checks and holds a slot. */
export interface Turn {
  agent: Agent;
  driver: Driver;
  /** The caller's directory, authorised. */
  cwd?: string;
  session?: KnownSession;
  tempDir: string;
  /** Aborts on cancellation and at the deadline. */
  signal: AbortSignal;
}

export function newRun(shared: Omit<Run, 'request' | 'totals' | 'facts' | 'report'>, request: RunRequest): Run {
  const { hub, context, recorder } = shared;
  const { agent, model, mode } = request;
  const { runId, cwd = request.cwd ?? '' } = recorder.record;
  return {
    ...shared,
    request,
    totals: new EventTotals(hub.redact, hub.settings.maxOutputBytes),
    facts: { agent, model: model && hub.redact(model), runId, cwd, mode, warnings: [] },
    report(activity) {
      recorder.noteActivity(activity);
      context.onProgress?.(activity, labelOf(request));
    },
  };
}

export function labelOf({ agent, label = agent, role }: RunRequest): string {
  return role === undefined ? label : `${label} (${role})`;
}
