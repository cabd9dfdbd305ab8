import { homedir } from 'node:os';
import { execa } from 'execa';
import { parseJson } from '../../common/json.js';
import { paint, print } from '../output.js';
import { withoutProjectPrograms } from './host-program.js';
import type { SetupContext } from './host.js';
import { asSettings, type ServerEntry } from './registration.js';

/** Runs `doctor` from the registered program, with the registered settings. Gives its result if `json` is set. */
export async function runDoctor(
  { command, args, env }: ServerEntry,
  json: boolean | undefined,
  { hub, signal }: SetupContext,
): Promise<unknown> {
  if (!json) print('');
  const { failed, stdout } = await execa(command, [...args, 'doctor', ...(json ? ['--json'] : [])], {
    cwd: homedir(),
    env: withoutProjectPrograms({ ...hub.env, ...asSettings(env) }),
    extendEnv: false,
    stdio: ['ignore', json ? 'pipe' : 'inherit', 'inherit'],
    cancelSignal: signal,
    // Doctor ends by itself, after it has waited for any login that is being refreshed.
    forceKillAfterDelay: false,
    reject: false,
  });
  signal.throwIfAborted();
  if (failed && !json) print(paint('yellow', '\nThe hub is registered, but doctor found something to fix.'));
  return parseJson(stdout ?? '');
}
