// Preloaded into a hub. The files in FAULTS_DIR switch its faults while it runs.
import childProcess from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';

const folder = process.env.FAULTS_DIR;

// `clock` holds the milliseconds by which the wall clock is off.
const RealDate = Date;
const clock = join(folder, 'clock');
const now = () => RealDate.now() + (existsSync(clock) ? Number(readFileSync(clock, 'utf8')) : 0);
globalThis.Date = class extends RealDate {
  static now = now;
  constructor(...args) {
    super(...(args.length > 0 ? args : [now()]));
  }
};

// With a program named `ps`, the hub takes itself to be on macOS, and runs the programs in the folder for the system's.
const STAND_INS = { '/bin/ps': join(folder, 'ps'), '/usr/bin/sandbox-exec': join(folder, 'sandbox-exec') };
if (existsSync(STAND_INS['/bin/ps'])) {
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  for (const name of ['execFile', 'execFileSync', 'spawn']) {
    const real = childProcess[name];
    childProcess[name] = (command, ...rest) => real(STAND_INS[command] ?? command, ...rest);
  }
  syncBuiltinESMExports();
}
