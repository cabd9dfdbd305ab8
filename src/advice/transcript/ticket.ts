// The hook learns the transcript's path from the host and files it under a random, single-use ticket.
// A tool call carries only the ticket, so no argument that a model writes can name a file.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, writePrivateFile } from '../../common/files.js';
import { asObject, asString } from '../../common/json.js';
import { removeOldFiles } from '../../common/old-files.js';

export const TICKET_ARGUMENT = 'transcript_ticket';

/** A call may wait at a permission prompt for hours. One that is denied never redeems its ticket. */
const KEEP_DAYS = 1;

export function issueTicket(stateDir: string, transcriptPath: string): string {
  const ticket = randomBytes(16).toString('hex');
  writePrivateFile(join(liveTickets(stateDir), ticket), JSON.stringify({ version: 1, transcriptPath }));
  return ticket;
}

/** The path that the hook filed under `ticket`, once. */
export function redeemTicket(stateDir: string, ticket: unknown): string | undefined {
  if (typeof ticket !== 'string' || !/^[\da-f]{32}$/.test(ticket)) return undefined;
  const file = join(liveTickets(stateDir), ticket);
  const { version, transcriptPath } = asObject(readJson(file));
  if (version !== 1) return undefined;
  rmSync(file, { force: true });
  return asString(transcriptPath);
}

function liveTickets(stateDir: string): string {
  const folder = join(stateDir, 'transcript-tickets');
  removeOldFiles(folder, KEEP_DAYS);
  return folder;
}
