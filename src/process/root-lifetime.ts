// Windows shows no process's variables, so a run's marker finds nothing there. In its place the CLI's keeper notes the
// CLI's pid in a file that is named after the marker, and touches that file for as long as the CLI runs.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../common/files.js';
import { asNumber, asObject } from '../common/json.js';
import { tempDirectoryOf } from './temp-path.js';

export const TOUCH_MS = 250;

/** A time during which a pid meant one process, in milliseconds since 1970. */
export interface Lifetime {
  pid: number;
  from: number;
  until: number;
}

/** In the run's private folder, where its commands cannot write. */
export function lifetimeFile(marker: string): string {
  return join(tempDirectoryOf(marker), 'cli.json');
}

/** `owner` is the pid of the hub that started the CLI. */
export function readRootLifetime(marker: string): (Lifetime & { owner: number }) | undefined {
  const file = lifetimeFile(marker);
  const stored = asObject(readJson(file));
  const [pid, from, owner] = [stored.pid, stored.from, stored.owner].map(asNumber);
  if (stored.version !== 1 || pid === undefined || from === undefined || owner === undefined) return undefined;
  try {
    return { pid, from, until: statSync(file).mtimeMs, owner };
  } catch {
    return undefined;
  }
}
