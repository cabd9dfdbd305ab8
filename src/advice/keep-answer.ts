import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { messageOf } from '../common/errors.js';
import { writePrivateFile } from '../common/files.js';
import { removeOldFiles } from '../common/old-files.js';
import type { Hub } from '../hub/hub.js';

/** Saves an answer that cannot be handed over whole, and gives the file. Undefined if that failed: then don't cut it. */
export function keepAnswer(hub: Hub, text: string): string | undefined {
  const folder = join(hub.settings.stateDir, 'answers');
  const file = join(folder, `${new Date().toISOString().slice(0, 10)}-${randomUUID().slice(0, 8)}.txt`);
  try {
    removeOldFiles(folder, hub.settings.keepDays);
    writePrivateFile(file, text);
    return file;
  } catch (error) {
    hub.log(`An answer could not be saved: ${messageOf(error)}`);
    return undefined;
  }
}

export function cutNotice(file: string): string {
  return `Cut to fit AGENT_MAX_RESULT_CHARS. The whole text is in ${file}`;
}
