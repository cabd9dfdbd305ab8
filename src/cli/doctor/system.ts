import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { messageOf, toErrorInfo } from '../../common/errors.js';
import { ancestors, expandHome, isInside, realPathOrGiven } from '../../common/paths.js';
import type { Hub } from '../../hub/hub.js';
import { resolveRoots } from '../../policy/allowlist.js';
import { findSystemProgram } from '../../process/find-program.js';
import { probe } from '../../process/probe.js';
import { findSandbox, SANDBOX_FIX } from '../../process/sandbox/choose.js';
import { findCommandRunner } from '../../workspaces/copies/command-runner.js';
import { fail, ok, warn, type Check } from './check.js';

const MIN_NODE = '20.18';
const MIN_GIT = '2.31';

function isOlder(version: string, minimum: string): boolean {
  return version.localeCompare(minimum, 'en', { numeric: true }) < 0;
}

export function checkNode(version: string = process.versions.node): Check {
  if (!isOlder(version, MIN_NODE)) return ok('node', version);
  return fail('node', `${version} is too old.`, `Install Node ${MIN_NODE} or later.`);
}

export async function checkGit({ env }: Hub, signal: AbortSignal): Promise<Check> {
  const fix = `Install git ${MIN_GIT} or later. Reviews, worktrees and the list of changed files need it.`;
  const program = findSystemProgram('git', env);
  if (!program) return fail('git', 'Not found.', fix);
  const [version] = /\d+(?:\.\d+)+/.exec((await probe(program, ['--version'], { env, signal })).stdout) ?? [];
  if (!version) return fail('git', `${program} does not start.`, fix);
  return isOlder(version, MIN_GIT) ? fail('git', `${version} is too old.`, fix) : ok('git', version);
}

export async function checkSandbox({ settings, env }: Hub): Promise<Check> {
  const choice = await findSandbox(settings.sandbox, env);
  if (choice.sandbox) return ok('sandbox', `${choice.sandbox.name} works.`);
  const reason = choice.reason.replace(/\.$/, '');
  if (settings.sandbox === 'required') return fail('sandbox', `AGENT_SANDBOX is required, but ${reason}.`, SANDBOX_FIX);
  const fix = settings.sandbox === 'off' ? 'Remove AGENT_SANDBOX=off.' : SANDBOX_FIX;
  return warn('sandbox', `${reason}. A CLI without a sandbox of its own is held by its permission rules alone.`, fix);
}

export async function checkRunner(hub: Hub, signal: AbortSignal): Promise<Check> {
  const name = 'checks';
  try {
    const { sandbox, warnings } = await findCommandRunner(hub, { mayBeUnsandboxed: true, signal });
    if (sandbox === 'bubblewrap') return ok(name, 'They run in bubblewrap.');
    if (sandbox === 'none') return warn(name, 'They run with no sandbox.', 'Remove AGENT_UNSANDBOXED_CHECKS.');
    return ok(name, warnings.join(' ') || "They run in Codex's sandbox.");
  } catch (error) {
    signal.throwIfAborted();
    const { message, hint } = toErrorInfo(error);
    return warn(name, message, hint);
  }
}

/** Creates nothing: a folder that is not there yet only needs a parent that can be written to. */
export function checkStateFolder({ settings: { stateDir } }: Hub): Check {
  const name = 'state folder';
  const existing = ancestors(stateDir).find((path) => existsSync(path)) ?? stateDir;
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK | constants.X_OK);
  } catch (error) {
    const fix = 'Point AGENT_STATE_DIR at a folder that you can write to.';
    return fail(name, `Cannot use ${stateDir}: ${messageOf(error)}.`, fix);
  }
  const shared = existing === stateDir && process.platform !== 'win32' && (statSync(stateDir).mode & 0o077) !== 0;
  return shared ? warn(name, `${stateDir} is open to other users.`, 'Run chmod 700 on it.') : ok(name, stateDir);
}

export const ROOTS_CHECK = 'allowed roots';

export function checkRoots({ settings: { allowedRoots, allowWrite } }: Hub): Check[] {
  const name = ROOTS_CHECK;
  if (allowedRoots.length === 0) {
    const fix =
      "The terminal needs none. For a host, run `setup --root DIR`; doctor does not read the roots that it puts in the host's config.";
    return [warn(name, 'AGENT_ALLOWED_ROOTS is not set in this terminal or your config file. A host needs it.', fix)];
  }
  return allowedRoots.map((root) => {
    const [real] = resolveRoots([root]);
    if (!isAbsolute(expandHome(root))) {
      return fail(name, `${root} is not an absolute path.`, 'Give whole paths, separated by commas.');
    }
    if (!real || !statSync(real).isDirectory()) {
      return fail(name, `There is no directory at ${root}.`, 'Correct AGENT_ALLOWED_ROOTS. Commas separate its paths.');
    }
    if (isInside(real, realPathOrGiven(homedir()))) {
      const fix = 'Name only the folders that hold your projects.';
      return warn(name, `${root} holds your whole home folder, with its keys and logins.`, fix);
    }
    return ok(name, `${root} (${allowWrite ? 'writing allowed' : 'read-only'})`);
  });
}
