import { chmodSync, chownSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory, replaceFile } from '../../common/files.js';
import { realPathOrGiven } from '../../common/paths.js';
import { decodeText } from '../../common/text.js';
import type { Step } from './host.js';

const BOM = '\ufeff';

/** Gives a host's config file, without its byte order mark, to `read`. A missing file is empty. */
export function readConfig<Value>(file: string, read: (text: string) => Value): Value {
  try {
    return read(existsSync(file) ? decodeText(readFileSync(file)) : '');
  } catch (error) {
    throw new HubError(
      'setup_failed',
      `${file} was left as it is: ${messageOf(error)}`,
      'Nothing was changed. Correct that file and run setup again, or name only the other hosts.',
    );
  }
}

/** A step that replaces the file at once, and keeps its mode, its byte order mark and any link to it. */
export function editConfig(file: string, description: string, edit: (text: string) => string): Step {
  // An edit that cannot be made is refused while planning, before anything has changed.
  readConfig(file, edit);
  return {
    description,
    run() {
      const edited = readConfig(file, edit);
      try {
        const stats = statSync(file, { throwIfNoEntry: false });
        const mark = stats && readFileSync(file, 'utf8').startsWith(BOM) ? BOM : '';
        makePrivateDirectory(dirname(file));
        replaceFile(realPathOrGiven(file), (draft) => {
          writeFileSync(draft, mark + edited, { mode: 0o600, flag: 'wx', flush: true });
          if (stats) chmodSync(draft, stats.mode);
          // Under sudo, the user's config must not become root's.
          if (stats && process.getuid?.() === 0) chownSync(draft, stats.uid, stats.gid);
        });
      } catch (error) {
        throw new HubError('setup_failed', `Cannot write ${file}: ${messageOf(error)}`);
      }
    },
  };
}

export function lineEnding(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

/** Compares config values, whatever the order of their keys and whichever parser made their objects. */
export function sameValue(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(structuredClone(a), structuredClone(b));
}
