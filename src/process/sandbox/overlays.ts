import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Env } from '../../config/setting.js';
import { removePath } from '../cleanup.js';
import { probe } from '../probe.js';
import { ISOLATION } from './bubblewrap.js';

/** A folder that shows the files of `lower`, which never changes, and keeps what is written to it in `upper`. */
export interface Overlay {
  path: string;
  lower: string;
  upper: string;
  /** An empty folder for the kernel, on the volume of `upper`. */
  work: string;
}

export function overlayOptions({ path, lower, upper, work }: Overlay): string[] {
  return ['--overlay-src', lower, '--overlay', upper, work, path];
}

/**
 * Tries an overlay out in the new folder `scratch`, which it removes again. Overlays need bubblewrap 0.11, Linux 5.11
 * and a volume that can mark a replaced folder, which the file system of a container may not.
 */
export async function tryOverlay(
  bubblewrap: string,
  scratch: string,
  env: Env,
  signal?: AbortSignal,
): Promise<boolean> {
  const [path, lower, upper, work] = [scratch, join(scratch, 'lower'), join(scratch, 'upper'), join(scratch, 'work')];
  try {
    for (const folder of [join(lower, 'old/inner'), upper, work]) mkdirSync(folder, { recursive: true });
    const mounts = ['--ro-bind', '/', '/', ...overlayOptions({ path, lower, upper, work })];
    const command = ['/bin/sh', '-c', 'rm -r old && mkdir old && test ! -e old/inner'];
    const args = [...mounts, ...ISOLATION, '--chdir', path, '--', ...command];
    return (await probe(bubblewrap, args, { cwd: '/', env, signal })).exitCode === 0;
  } finally {
    removePath(scratch);
  }
}
