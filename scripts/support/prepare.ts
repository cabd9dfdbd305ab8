import { execa } from 'execa';
import { PACKAGE_ROOT } from '../../src/package.js';
import { installRealClis } from '../real-clis.js';

/** Builds the hub and installs the pinned CLIs. */
export async function prepare(): Promise<void> {
  await Promise.all([buildHub(), installRealClis()]);
}

export async function buildHub(): Promise<void> {
  await execa(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { cwd: PACKAGE_ROOT, stdout: 2, stderr: 2 });
}
