import { DURATIONS } from '../../common/durations.js';
import { listByProgram } from './query.js';
import type { Platform, ProcessEntry } from './types.js';

/** macOS, which has no /proc. */
export const psPlatform: Platform = {
  list(pid) {
    const selection = pid === undefined ? ['-ax'] : ['-p', String(pid)];
    const args = [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
    return listByProgram(
      { command: '/bin/ps', args, env: { LC_ALL: 'C', TZ: 'UTC' }, timeout: DURATIONS.psQuery },
      parseLine,
    );
  },
  listsByProgram: true,
  showsEnvironments: true,
  hasProcessGroups: true,
  isSameStart: (listed, stored) => listed === stored,
};

function parseLine(line: string): ProcessEntry | undefined {
  const fields = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S)\S*\s+(\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})/.exec(line) ?? [];
  const [, pid, parent, group, state, started] = fields;
  if (started === undefined) return undefined;
  const numbers = { pid: Number(pid), parent: Number(parent), leader: Number(group) };
  return { ...numbers, started, ended: state === 'Z', environment: () => line };
}
