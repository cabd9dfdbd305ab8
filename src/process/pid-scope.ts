import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { readText } from '../common/files.js';

/** Where a pid has its meaning. Machines and containers can share one state folder. */
export interface PidScope {
  host: string;
  /** These three are known on Linux only. */
  machine?: string;
  boot?: string;
  namespace?: string;
}

/** Linux gives the first pid namespace, which contains all others, this fixed number. */
const OUTERMOST_NAMESPACE = 'pid:[4026531836]';

let own: PidScope | undefined;

export function ownPidScope(): PidScope {
  if (own) return own;
  // A laptop's domain changes with its network.
  const host = hostname().toLowerCase().replace(/\..*/, '');
  if (process.platform !== 'linux') return (own = { host });
  // A part of the machine's id tells machines apart, and the whole is confidential.
  const machine = readText('/etc/machine-id')?.slice(0, 8);
  const scope = { host, machine, boot: readText('/proc/sys/kernel/random/boot_id')?.trim(), namespace: namespace() };
  // What could not be read now may be readable next time.
  if (scope.boot && scope.namespace) own = scope;
  return scope;
}

/** `here` if the pids of `scope` can be looked up, and `nested` if its processes are listed under other pids. */
export function locate(scope: PidScope): 'here' | 'nested' | 'before_reboot' | 'elsewhere' {
  const { host, machine, boot, namespace } = ownPidScope();
  const isSameMachine = scope.host === host && scope.machine === machine;
  if (boot && scope.boot && scope.boot !== boot) return isSameMachine ? 'before_reboot' : 'elsewhere';
  if (boot && scope.boot && scope.namespace && namespace === OUTERMOST_NAMESPACE) {
    return scope.namespace === namespace ? 'here' : 'nested';
  }
  const isSameKernel = boot && scope.boot ? true : isSameMachine;
  return isSameKernel && scope.namespace === namespace ? 'here' : 'elsewhere';
}

function namespace(): string | undefined {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return undefined;
  }
}
