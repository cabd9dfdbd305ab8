// The rule by which another member stands in, for runs and for advice alike.
import type { ErrorCode } from '../../common/error-codes.js';
import { formatLocalTime } from '../../common/format.js';
import { oneLine } from '../../common/text.js';
import type { Hub } from '../../hub/hub.js';
import {
  describeQuota,
  findSpentQuota,
  isOutOfQuota,
  type FailureCause,
  type Payer,
} from '../../records/spend/quotas.js';
import { memberProblems } from '../choose-members.js';
import type { Member } from '../members.js';
import type { Seat } from './seats.js';

const REASON_CHARS = 300;
/** After these the call has no time or money left, whatever had held it up. */
const ENDS_THE_CALL: ErrorCode[] = ['timeout', 'stalled', 'cancelled', 'budget_exceeded'];

/** What came of asking one member. */
export interface Tried {
  failure?: FailureCause;
  /** The model had responded. */
  hasWork: boolean;
  /** No other result may take this one's place, as when it may have changed files. */
  mustBeKept?: boolean;
  /** Where the work of a member who was cut off can be found, as a sentence. */
  remains?: string;
}

/**
 * Asks the seat's member and, if that one is out of quota or logged out, each stand-in in turn. The seat then holds
 * whoever gave the result. If no stand-in can begin, the result is the member's own. `notes` say who answered and why.
 */
export async function fillSeat<Result extends Tried>(
  hub: Hub,
  seat: Seat,
  ask: (member: Member) => Promise<Result>,
): Promise<{ result: Result; notes: string[] }> {
  const { member } = seat;
  const known = seat.standIns.length > 0 ? findSpentQuota(hub, payerOf(hub, member)) : undefined;
  if (known) {
    const { message, retryAt } = known;
    const failure = { code: 'rate_limited', kind: 'quota', message, retryAt } as const;
    const why = `It was not asked: ${describeQuota(known)}`;
    const { result, notes } = await askStandIns(hub, seat, ask, failure, [why]);
    return result ? { result, notes } : { result: await ask(member), notes };
  }

  const own = await ask(member);
  const { failure, remains = [] } = own;
  if (!failure || !needsStandIn(hub, member, own)) return { result: own, notes: [] };
  const { result = own, notes } = await askStandIns(hub, seat, ask, failure, [whyOut(member, failure), remains].flat());
  return { result, notes };
}

/** The variables that choose a CLI's login are all that the hub knows of its account. */
export function payerOf({ agents, env }: Hub, { agent, model, payer }: Member): Payer {
  const { folderVariables = [], apiKeys = [] } = agents.find(agent) ?? {};
  return payer ?? { provider: agent, model, account: [...folderVariables, ...apiKeys].map((name) => env[name]) };
}

async function askStandIns<Result extends Tried>(
  hub: Hub,
  seat: Seat,
  ask: (member: Member) => Promise<Result>,
  failure: FailureCause,
  why: string[],
): Promise<{ result?: Result; notes: string[] }> {
  const { member } = seat;
  const notes = memberProblems(hub, 'fallback').map(({ message }) => message);
  for (let next; (next = seat.standIns.shift());) {
    const known = findSpentQuota(hub, payerOf(hub, next));
    if (known) {
      notes.push(`${next.label} could not stand in: ${describeQuota(known)}`);
      continue;
    }
    const standIn = { ...next, fallbackFrom: { member: hub.redact(member.label), code: failure.code } };
    const result = await ask(standIn);
    if (needsStandIn(hub, next, result) || couldNotBegin(result)) {
      const reason = oneLine(result.failure?.message ?? '', REASON_CHARS);
      notes.push([`${next.label} could not stand in: ${reason}`, result.remains ?? []].flat().join(' '));
      continue;
    }
    seat.vacatedBy.push({ member, failure });
    seat.member = standIn;
    return { result, notes: [[`${next.label} stood in for ${member.label}.`, ...why].join(' '), ...notes] };
  }
  return { notes };
}

function needsStandIn({ agents }: Hub, { agent }: Member, { failure, mustBeKept }: Tried): boolean {
  if (!failure || mustBeKept || ENDS_THE_CALL.includes(failure.code)) return false;
  // A declared agent may call a spent quota a rate limit.
  const mayBeSpent = failure.kind === 'rate' && agents.find(agent)?.declared === true;
  return failure.kind === 'auth' || isOutOfQuota(failure) || mayBeSpent;
}

/** A stand-in that is not installed, or cannot reach its model, is no reason to give up the next. */
function couldNotBegin({ failure, hasWork, mustBeKept }: Tried): boolean {
  return failure !== undefined && !hasWork && !mustBeKept && !ENDS_THE_CALL.includes(failure.code);
}

function whyOut({ label }: Member, { kind, message, retryAt }: FailureCause): string {
  const until = retryAt === undefined ? '' : ` until ${formatLocalTime(retryAt)}`;
  const state = kind === 'auth' ? 'logged out' : `${kind === 'rate' ? 'rate-limited' : 'out of quota'}${until}`;
  return `${label} is ${state}: ${oneLine(message, REASON_CHARS)}`;
}
