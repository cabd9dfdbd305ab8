// Counts the calls by which a process changes the disk, and has one of them fail. Preloaded, it reads FAULT=NAME:STEP.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const NEEDS_SPACE = ['write', 'writeSync', 'writeFileSync', 'copyFileSync', 'mkdirSync', 'linkSync', 'symlinkSync'];
const OTHERS = ['renameSync', 'unlinkSync', 'rmdirSync', 'rmSync', 'chmodSync', 'fsync', 'fsyncSync'];

/** A full disk stays full. `fault` can also be a function, which runs just before that step. */
export function injectFault(fault, step) {
  const originals = { ...fs };
  const injection = { reached: false };
  let count = 0;
  let isInside = false;
  for (const name of [...NEEDS_SPACE, ...OTHERS]) {
    fs[name] = (...args) => {
      const isNoChange = [1, 2].includes(args[0]) || (name === 'mkdirSync' && fs.existsSync(args[0]));
      if (isInside || isNoChange) return originals[name](...args);
      const isNow = ++count === step;
      injection.reached ||= isNow;
      isInside = true;
      try {
        if (isNow && fault === 'SIGKILL') process.kill(process.pid, 'SIGKILL');
        if (isNow && typeof fault === 'function') fault();
        else if (isNow || (fault === 'ENOSPC' && injection.reached && NEEDS_SPACE.includes(name))) {
          const error = Object.assign(new Error(`${fault}: injected into ${name}`), { code: fault });
          if (typeof args.at(-1) !== 'function') throw error;
          return process.nextTick(args.at(-1), error);
        }
        return originals[name](...args);
      } finally {
        isInside = false;
      }
    };
  }
  syncBuiltinESMExports();
  injection.restore = () => {
    for (const name of [...NEEDS_SPACE, ...OTHERS]) fs[name] = originals[name];
    syncBuiltinESMExports();
  };
  return injection;
}

if (process.env.FAULT) {
  const [fault, step] = process.env.FAULT.split(':');
  injectFault(fault, Number(step));
}
