import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { realPathOrGiven } from '../common/paths.js';

/** The temporary directory that belongs to `id`. */
export function tempDirectoryOf(id: string): string {
  return join(realPathOrGiven(tmpdir()), `local-agent-hub-${id}`);
}
