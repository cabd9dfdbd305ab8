import { listByProgram, runQuery } from './query.js';
import type { Platform, ProcessEntry } from './types.js';

const LIST_TIMEOUT_MS = 10_000;
const KILL_TIMEOUT_MS = 5000;
const TICKS_PER_QUARTER_HOUR = 9_000_000_000n;
const TICKS_PER_MS = 10_000n;
const TICKS_BEFORE_1970 = 621_355_968_000_000_000n;

/** Windows. */
export const powerShellPlatform: Platform = {
  list(pid) {
    const command = systemProgram('WindowsPowerShell\\v1.0\\powershell.exe');
    const args = ['-NoProfile', '-NonInteractive', '-Command', listingScript(pid)];
    // PowerShell 7 hands its own module folders down, whose modules Windows PowerShell cannot load.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PSModulePath$/i.test(name)));
    return listByProgram({ command, args, env, timeout: LIST_TIMEOUT_MS }, parseLine);
  },
  listsByProgram: true,
  showsEnvironments: false,
  hasProcessGroups: false,
  // Earlier versions stored local time, which differs from UTC by whole quarters of an hour.
  isSameStart: (listed, stored) =>
    /^\d+$/.test(stored) && (BigInt(listed) - BigInt(stored)) % TICKS_PER_QUARTER_HOUR === 0n,
  async killWithDescendants(pid) {
    const args = ['/T', '/F', '/PID', String(pid)];
    await runQuery({ command: systemProgram('taskkill.exe'), args, timeout: KILL_TIMEOUT_MS });
  },
};

/** The idle process has no creation date. */
function listingScript(pid?: number): string {
  const filter = pid === undefined ? '' : `-Filter 'ProcessId=${pid}'`;
  const query = `Get-CimInstance Win32_Process -Property ProcessId,ParentProcessId,CreationDate ${filter}`;
  return `${query} | ? CreationDate | % { $_.ProcessId,$_.ParentProcessId,$_.CreationDate.ToUniversalTime().Ticks -join ' ' }`;
}

export function systemProgram(path: string): string {
  return `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\${path}`;
}

function parseLine(line: string): ProcessEntry | undefined {
  const [, pid, parent, started] = /^(\d+) (\d+) (\d+)$/.exec(line.trim()) ?? [];
  if (started === undefined) return undefined;
  const startedAt = Number((BigInt(started) - TICKS_BEFORE_1970) / TICKS_PER_MS);
  return { pid: Number(pid), parent: Number(parent), started, startedAt, ended: false, environment: () => '' };
}
