import { existsSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import writeFileAtomic from 'write-file-atomic';
import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import type { Step } from './host.js';

const BOM = '\ufeff';

/** Gives a host's config file, without its byte order mark, to `read`. A missing file is empty. */
export function readConfig<Value>(file: string, read: (text: string) => Value): Value {
  try {
    return read(existsSync(file) ? new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)) : '');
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
    async run() {
      const edited = readConfig(file, edit);
      const exists = existsSync(file);
      try {
        const mark = exists && readFileSync(file, 'utf8').startsWith(BOM) ? BOM : '';
        makePrivateDirectory(dirname(file));
        await writeFileAtomic(file, mark + edited, exists ? {} : { mode: 0o600 });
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
