import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { listDirectory, readText } from '../../src/common/files.js';
import { PACKAGE_ROOT } from '../../src/package.js';

// This asks the system by other means than the hub does, so that a fault of the hub's cannot hide a leftover.

/** The option that has a Node process show up in `processesMentioning` on Windows. */
export const ANNOUNCE_OPTION = `--require=${JSON.stringify(join(PACKAGE_ROOT, 'scripts/support/announce-process.cjs'))}`;
const ANNOUNCEMENTS = join(PACKAGE_ROOT, 'node_modules/.cache/live-processes');

/** A pid, and the arguments and variables of its process. */
type Described = [pid: string, description: string];

/** The live processes whose arguments or environment mention `text`, apart from `except`, each as a line. */
export function processesMentioning(text: string, except: readonly number[] = []): string[] {
  return describeProcesses()
    .filter(([pid, description]) => ![process.pid, ...except].includes(Number(pid)) && description.includes(text))
    .map(([pid, description]) => `${pid} ${description.replaceAll('\0', ' ').slice(0, 200)}`);
}

function describeProcesses(): Described[] {
  if (process.platform === 'win32')
    return listDirectory(ANNOUNCEMENTS).map((pid) => [pid, readText(join(ANNOUNCEMENTS, pid)) ?? '']);
  if (process.platform === 'linux') {
    const read = (pid: string, name: string): string => readText(`/proc/${pid}/${name}`) ?? '';
    const pids = listDirectory('/proc').filter((name) => /^\d+$/.test(name));
    return pids.map((pid) => [pid, `${read(pid, 'cmdline')} ${read(pid, 'environ')}`]);
  }
  const listing = execFileSync('/bin/ps', ['-AEww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 27 });
  return [...listing.matchAll(/^ *(\d+) (.*)/gm)].map(([, pid = '', description = '']) => [pid, description]);
}

/** A figure from /proc/PID/status, such as VmRSS or VmHWM, in megabytes. Linux only. */
export function memoryMegabytes(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readText(`/proc/${pid}/status`) ?? '')?.[1]) / 1024;
}
