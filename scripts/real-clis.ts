import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { readJson } from '../src/common/files.js';
import { asObject, type JsonObject } from '../src/common/json.js';
import { PACKAGE_ROOT } from '../src/package.js';

const FOLDER = join(PACKAGE_ROOT, 'fixtures', 'real-clis');

export const REAL_CLIS_BIN: string = join(FOLDER, 'node_modules', '.bin');
/** Copilot CLI unpacks 235 MB at its first start, so all throwaway homes share this folder for that. */
export const COPILOT_CACHE: string = join(FOLDER, 'node_modules', '.cache', 'copilot');

/** Installs the pinned CLIs unless they already match their lockfile, and gives the folder of their commands. */
export async function installRealClis(): Promise<string> {
  if (!matchesLockfile()) {
    process.stderr.write('Installing the pinned CLIs into fixtures/real-clis. This happens once.\n');
    await execa('npm', ['ci', '--no-audit', '--no-fund'], { cwd: FOLDER, stdout: 2, stderr: 2 });
  }
  await unpackCopilot();
  return REAL_CLIS_BIN;
}

async function unpackCopilot(): Promise<void> {
  if (existsSync(join(COPILOT_CACHE, 'pkg'))) return;
  const env = { COPILOT_PKG_CACHE_HOME: COPILOT_CACHE, COPILOT_AUTO_UPDATE: 'false', COPILOT_OFFLINE: 'true' };
  await execa(join(REAL_CLIS_BIN, 'copilot'), ['--version'], { env });
  // Whoever installs the CLIs need not be the user who runs the tests.
  for (const name of ['', ...readdirSync(COPILOT_CACHE, { recursive: true, encoding: 'utf8' })]) {
    const path = join(COPILOT_CACHE, name);
    chmodSync(path, statSync(path).mode & 0o100 ? 0o755 : 0o644);
  }
}

/** npm writes its own lockfile inside node_modules when an install has finished. */
function matchesLockfile(): boolean {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(([path, entry]) => {
    const { version, optional } = asObject(entry);
    return path in installed ? asObject(installed[path]).version === version : path === '' || optional === true;
  });
}

function packagesIn(lockfile: string): JsonObject {
  return asObject(asObject(readJson(join(FOLDER, lockfile))).packages);
}
