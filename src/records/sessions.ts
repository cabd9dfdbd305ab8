import { join } from 'node:path';
import * as z from 'zod';
import { readJson, writePrivateFile } from '../common/files.js';
import { tokenUsageSchema } from './schemas.js';
import { allRunIds, readRecord } from './store.js';

/** What the hub knows of a CLI's session from its last run in it. */
const KnownSession = z.object({
  version: z.literal(1),
  /** The caller's directory; absent for the hub's empty one. */
  cwd: z.string().optional(),
  worktreeId: z.string().optional(),
  lastRunId: z.string().optional(),
  /** The driver's own notes. */
  memo: z.record(z.string(), z.unknown()).optional(),
  usageTotal: tokenUsageSchema.optional(),
});
export type KnownSession = z.infer<typeof KnownSession>;

export function sessionsFolder(stateDir: string): string {
  return join(stateDir, 'sessions');
}

function sessionFile(stateDir: string, agent: string, id: string): string {
  return join(sessionsFolder(stateDir), `${agent}-${encodeURIComponent(id)}.json`);
}

export function recallSession(stateDir: string, agent: string, id: string): KnownSession | undefined {
  const session = KnownSession.safeParse(readJson(sessionFile(stateDir, agent, id))).data;
  return session ?? sessionInRecords(stateDir, agent, id);
}

/** A session's own file can be lost to a full disk, and its follow-up would then write in place. */
function sessionInRecords(stateDir: string, agent: string, id: string): KnownSession | undefined {
  for (const runId of allRunIds(stateDir)) {
    const record = readRecord(stateDir, runId);
    if (record?.agent === agent && record.sessionId === id && record.mode === 'workspace_write')
      return { version: 1, cwd: record.cwd, worktreeId: record.worktreeId };
  }
  return undefined;
}

export function rememberSession(
  stateDir: string,
  agent: string,
  id: string,
  session: Omit<KnownSession, 'version'>,
): void {
  try {
    writePrivateFile(sessionFile(stateDir, agent, id), JSON.stringify({ version: 1, ...session }));
  } catch {
    // The session can still be continued, like one that the user started by hand.
  }
}
