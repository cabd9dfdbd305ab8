import * as z from 'zod';
import { openCli } from '../../agents/open-cli.js';
import { HubError, toFailure, type Failure } from '../../common/errors.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { redactDeep } from '../../policy/redact.js';
import { failureSchema } from '../../records/schemas.js';
import { USUAL_PAIR } from '../../runs/choose-members.js';
import type { Seat } from '../../runs/fallback/seats.js';

export const Absence = z.object({ agent: z.string(), failure: failureSchema });
export type Absence = z.infer<typeof Absence>;

/** A caller who names nobody counts on an entry for Codex and for OpenCode, also where others took their seats. */
export function absencesOfPair(hub: Hub, seats: Seat[], cwd: string): Absence[] {
  const absent = USUAL_PAIR.filter((agent) => !seats.some(({ member }) => member.agent === agent));
  return absent.map((agent) => ({ agent, failure: redactDeep(hub.redact, whyAbsent(hub, seats, agent, cwd)) }));
}

function whyAbsent(hub: Hub, seats: Seat[], agent: string, cwd: string): Failure {
  for (const { member: standIn, vacatedBy } of seats) {
    const failure = vacatedBy.find(({ member }) => member.agent === agent)?.failure;
    if (failure)
      return toFailure(
        new HubError(
          failure.code,
          failure.message,
          `Read the answer of ${standIn.label}, who stood in, under results.`,
          failure,
        ),
      );
  }
  try {
    // In the order of a run's own checks.
    authorizeDirectory(hub.settings.allowedRoots, cwd);
    openCli(hub.agents.require(agent), hub);
  } catch (error) {
    return toFailure(error);
  }
  const who = seats.map(({ member }) => member.label).join(', ');
  return toFailure(new HubError('not_asked', `${agent} was not asked. The default members are: ${who}.`));
}
