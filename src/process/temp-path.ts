import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { realPath } from '../common/paths.js';

/** The temporary directory that belongs to `id`. */
export function tempDirectoryOf(id: string): string {
  return join(realPath(tmpdir()) ?? tmpdir(), `local-agent-hub-${id}`);
}
