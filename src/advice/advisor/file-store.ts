import { createHash } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DURATIONS } from '../../common/durations.js';
import { HubError, messageOf } from '../../common/errors.js';
import { readJson, writePrivateFile } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import type { CallContext } from '../../hub/hub.js';
import { takeFileLock } from '../../policy/file-lock.js';
import { cancelled } from '../../providers/cancelled.js';
import { Session, type SessionStore } from './session.js';

/** Sessions as private files, shared by every hub that has this folder. */
export function fileStore(folder: string): SessionStore {
  const fileOf = (id: string): string => join(folder, `${createHash('sha256').update(id).digest('hex')}.session.json`);
  return {
    read: (id) => readSession(fileOf(id)),
    write: (id, session) => onDisk(() => writePrivateFile(fileOf(id), JSON.stringify(session))),
    remove(id) {
      const existed = existsSync(fileOf(id));
      onDisk(() => rmSync(fileOf(id), { force: true }));
      return existed;
    },
    async exclusive(id, context, section) {
      if (context.signal.aborted) throw cancelled();
      const release = await waitForLock(fileOf(id), context);
      try {
        return await section();
      } finally {
        release();
      }
    },
  };
}

/** A file that cannot be understood is left alone: starting afresh would drop its notes and its budget. */
function readSession(file: string): Session | undefined {
  if (!existsSync(file)) return undefined;
  const stored = readJson(file);
  const { data } = Session.safeParse(stored);
  if (data) return data;
  const why =
    Number(asObject(stored).version) > 1 ? 'was written by a newer version of the hub' : 'is damaged or unreadable';
  throw new HubError(
    'storage_failed',
    `The session file ${file} ${why}.`,
    'Use another session_id, or call reset_advisor_session.',
  );
}

async function waitForLock(file: string, { signal, onProgress }: CallContext): Promise<() => void> {
  try {
    return await takeFileLock(file, DURATIONS.abandonedSession, () => {
      if (signal.aborted) throw cancelled();
      onProgress?.('waiting for a call of another hub in this session');
    });
  } catch (error) {
    throw error instanceof HubError ? error : storageFailed(error);
  }
}

function onDisk(change: () => void): void {
  try {
    change();
  } catch (error) {
    throw storageFailed(error);
  }
}

function storageFailed(error: unknown): HubError {
  const hint = 'Free some disk space, or point ADVISOR_DATA_DIR at a folder that you can write to.';
  return new HubError('storage_failed', `The session cannot be saved: ${messageOf(error)}`, hint);
}
