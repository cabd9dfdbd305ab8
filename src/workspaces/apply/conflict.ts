import { HubError } from '../../common/errors.js';
import { displayPath, type BytePath } from '../byte-path.js';

export interface Clash {
  path: BytePath;
  reason: string;
}

export function conflictError(clashes: readonly Clash[]): HubError {
  const list = clashes.map(({ path, reason }) => `${displayPath(path)} (${reason})`).join(', ');
  return new HubError('patch_conflict', `The change clashes with the files as they are now: ${list}.`);
}
