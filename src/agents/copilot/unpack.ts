import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import type { Env } from '../../config/setting.js';
import type { Cli } from '../agent.js';
import { askCli, askCliOnce, probeFailure } from '../cli.js';

/** Without this flag Copilot CLI would start a newer version that it has downloaded, which a run does not. */
export const NO_AUTO_UPDATE = '--no-auto-update';
const UNPACK_TIMEOUT_MS = 180_000;

/** Has Copilot CLI unpack its program, which it cannot do in the sandbox. Resolves to its COPILOT_PKG_CACHE_HOME. */
export async function unpack(cli: Cli): Promise<string> {
  const cache = cacheFolder(cli.env);
  const args = [NO_AUTO_UPDATE, '--version'];
  const version = /\d+\.\d+\.\d+(?:-[\w.]*\w)?/.exec(await askCliOnce(cli, args))?.[0] ?? '';
  const isUnpacked = (system: string): boolean =>
    existsSync(join(cache, 'pkg', system, version, '.extraction-complete'));
  if (listDirectory(join(cache, 'pkg')).some(isUnpacked)) return cache;

  const result = await askCli(cli, args, { env: { COPILOT_PKG_CACHE_HOME: cache }, timeoutMs: UNPACK_TIMEOUT_MS });
  if (result.exitCode !== 0) throw probeFailure(cli, args, result);
  return cache;
}

/** Where Copilot CLI unpacks its program when it is run by hand. */
function cacheFolder(env: Env): string {
  const named = env.COPILOT_PKG_CACHE_HOME || env.COPILOT_CACHE_HOME;
  if (named) return named;
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches', 'copilot');
  const caches = process.platform === 'win32' ? env.LOCALAPPDATA : env.XDG_CACHE_HOME;
  return join(caches || join(homedir(), '.cache'), 'copilot');
}
