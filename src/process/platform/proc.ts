import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { readText } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import type { Listing, Platform, ProcessEntry } from './types.js';

/** The process has just ended, or belongs to another user. Any other error spoils the whole listing. */
const ABOUT_ONE_PROCESS = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

/** Linux. */
export const procPlatform: Platform = {
  list: (pid) => Promise.resolve(listFromProc(pid)),
  listAtOnce: listFromProc,
  listsByProgram: false,
  showsEnvironments: true,
  hasProcessGroups: true,
  isSameStart: (listed, stored) => listed === stored,
};

/** Reading /proc takes microseconds and never waits, so it is synchronous. */
function listFromProc(only?: number): Listing {
  try {
    // A /proc that was mounted for another pid namespace numbers the processes differently.
    if (readlinkSync('/proc/self') !== String(process.pid)) return undefined;
    const pids = only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only];
    return pids.flatMap((pid) => readEntry(pid) ?? []);
  } catch {
    return undefined;
  }
}

function readEntry(pid: number): ProcessEntry | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    if (ABOUT_ONE_PROCESS.includes(String(asObject(error).code))) return undefined;
    throw error;
  }
  // The name in parentheses may hold anything, so fields are counted from its end.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  const [state, parent, , session] = fields;
  const started = fields[19];
  if (started === undefined) return undefined;
  return {
    pid,
    started,
    ended: state === 'Z' || state === 'X',
    parent: Number(parent),
    leader: Number(session),
    environment: () => readText(`/proc/${pid}/environ`) ?? '',
  };
}
