import { homedir } from 'node:os';
import { execa } from 'execa';
import { asArray, asObject, asString, parseJson } from '../../common/json.js';
import type { Check } from '../doctor/check.js';
import { checkTable, checkTotals } from '../doctor/print.js';
import { ROOTS_CHECK } from '../doctor/system.js';
import { paint } from '../output.js';
import { withoutProjectPrograms } from './host-program.js';
import type { SetupContext } from './host.js';
import { asSettings, type ServerEntry } from './registration.js';

/** Runs `doctor` from the registered program, with the registered settings, and gives its JSON result. */
export async function runDoctor({ command, args, env }: ServerEntry, { hub, signal }: SetupContext): Promise<unknown> {
  const { stdout } = await execa(command, [...args, 'doctor', '--json'], {
    cwd: homedir(),
    env: withoutProjectPrograms({ ...hub.env, ...asSettings(env) }),
    extendEnv: false,
    stdio: ['ignore', 'pipe', 'inherit'],
    cancelSignal: signal,
    // Doctor ends by itself, after it has waited for any login that is being refreshed.
    forceKillAfterDelay: false,
    reject: false,
  });
  signal.throwIfAborted();
  return parseJson(stdout);
}

/** The checks that need attention and the allowed roots, and then the verdict as the last line. */
export function formatVerdict(doctor: unknown, { verbose = false } = {}): string {
  const { ok, checks: listed, error } = asObject(doctor);
  // This very program has written them.
  const checks = asArray(listed) as Check[];
  if (checks.length === 0) {
    const reason = asString(asObject(error).message) ?? 'It gave no result.';
    return paint('yellow', `The hub is registered, but doctor could not check it. ${reason}`);
  }
  const shown = checks.filter(({ name, status }) => verbose || status !== 'ok' || name === ROOTS_CHECK);
  const verdict = ok
    ? paint(['bold', 'green'], `Setup is complete: ${checkTotals(checks)}`)
    : paint(['bold', 'yellow'], `The hub is registered, but doctor found something to fix: ${checkTotals(checks)}`);
  return `${checkTable(shown)}\n\n${verdict}`;
}
