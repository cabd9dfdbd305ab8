// One run, taken by the member who was asked or by a stand-in. It stays one record, so a job keeps its id.
import { toFailure, type Failure } from '../../common/errors.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import { assertWithinCaps } from '../../records/spend/caps.js';
import { noteQuota } from '../../records/spend/quotas.js';
import type { RunRecord } from '../../records/types.js';
import { addressedTo, memberOf, type Member } from '../members.js';
import { labelOf, newRun, type Run, type Turn } from '../turn/state.js';
import { takeTurn } from '../turn/take-turn.js';
import { fillSeat, payerOf, type Tried } from './fill-seat.js';
import { seatAlone, type Seat } from './seats.js';

export interface EndedRun {
  run: Run;
  failure: Failure | undefined;
}

type Place = Pick<Turn, 'cwd' | 'session' | 'signal'>;
/** The fields of a record that belong to whoever has the run. */
type Holder = Pick<RunRecord, 'agent' | 'label' | 'model' | 'fallbackFrom' | 'sessionId' | 'usage' | 'worktreeId'>;

export async function takeTurnOrHandOver(asked: Run, place: Place): Promise<EndedRun> {
  const { hub, recorder } = asked;
  const seat = seatOf(asked);
  if (!seat) return tryTurn(asked, place);

  const first = seat.member;
  let holding = asked;
  const handTo = (run: Run, holder: Holder): void => {
    if (run === holding) return;
    holding.report(`${labelOf(run.request)} takes over`);
    holding = run;
    recorder.update(holder);
  };
  const { result, notes } = await fillSeat(hub, seat, async (member) => {
    const run = member === first ? asked : standInRun(asked, member);
    handTo(run, holderOf(run));
    const ended = await tryTurn(run, place);
    return { ...ended, ...howFar(run), holder: holderOf(run, recorder.record) };
  });
  handTo(result.run, result.holder);
  result.run.facts.warnings.unshift(...notes);
  return result;
}

/** A session's history is with its own CLI, so nobody else can continue it. */
function seatOf({ hub, request, seat }: Run): Seat | undefined {
  if (request.sessionId !== undefined) return undefined;
  return seat ?? (request.mayFallBack ? seatAlone(hub, memberOf(request.agent, request.model)) : undefined);
}

function standInRun(asked: Run, member: Member): Run {
  const run = newRun(asked, { ...asked.request, ...addressedTo(member) });
  run.facts.fallbackFrom = member.fallbackFrom;
  return run;
}

function holderOf({ request, facts }: Run, { sessionId, usage, worktreeId }: Holder = {}): Holder {
  const { agent, model, fallbackFrom } = facts;
  return { agent, label: labelOf(request), model, fallbackFrom, sessionId, usage, worktreeId };
}

async function tryTurn(run: Run, place: Place): Promise<EndedRun> {
  const { hub, request, facts } = run;
  const { signal } = place;
  let failure: Failure | undefined;
  try {
    // Again, since others have spent while this run waited.
    if (request.scriptedModelUrl === undefined) assertWithinCaps(hub);
    const agent = hub.agents.require(request.agent);
    const { driver } = await agent.load();
    const error = await withTempDirectory(
      (tempDir) => takeTurn(run, { ...place, agent, driver, tempDir }),
      facts.runId,
    );
    failure = error && toFailure(error);
  } catch (error) {
    failure = toFailure(signal.aborted ? signal.reason : error);
  }
  // A persona can bring a model of its own, whose quota says nothing of the default's.
  const isModelPlain = request.model !== undefined || request.persona === undefined;
  if (isModelPlain) noteQuota(hub, payerOf(hub, memberOf(request.agent, request.model)), failure, facts.model);
  return { run, failure };
}

function howFar({ totals: { hasWork, sessionId }, facts }: Run): Omit<Tried, 'failure'> {
  const session = sessionId === undefined ? '' : `, and its session ${sessionId} can be continued`;
  return {
    hasWork,
    // A stand-in would take a half-done change for the starting state.
    mustBeKept: facts.mode === 'workspace_write' && (hasWork || Boolean(facts.changedFiles?.length)),
    remains: hasWork ? `What ${facts.agent} had said is in this run's events${session}.` : undefined,
  };
}
