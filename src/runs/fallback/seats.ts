import type { Failure } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { isAgentMember, memberOf, parseMember, type Member } from '../members.js';

/** One place in a group, or the only one of a single call. A stand-in who takes it keeps it for the rest of the call. */
export interface Seat {
  member: Member;
  /** Those who held it before, each with the reason why it left. */
  vacatedBy: { member: Member; failure: Omit<Failure, 'remedy'> }[];
  /** The stand-ins whom no seat has tried yet, in order. All the seats of a group share this list. */
  readonly standIns: Member[];
}

/** A seat for each member. Nobody who is in the group can also stand in. */
export function seatMembers(hub: Hub, members: readonly Member[]): Seat[] {
  const standIns = standInsFor(hub, members);
  return members.map((member) => ({ member, vacatedBy: [], standIns }));
}

export function seatAlone(hub: Hub, member: Member): Seat {
  return { member, vacatedBy: [], standIns: standInsFor(hub, [member]) };
}

function standInsFor({ settings, agents }: Hub, group: readonly Member[]): Member[] {
  const listed = settings.fallback.filter((text) => isAgentMember(agents, text));
  const byLabel = new Map(listed.map((text) => parseMember(agents, text)).map((member) => [member.label, member]));
  for (const { agent, model, label } of group) {
    byLabel.delete(label);
    byLabel.delete(memberOf(agent, model).label);
  }
  return [...byLabel.values()];
}
