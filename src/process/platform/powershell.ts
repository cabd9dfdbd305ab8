import { listByProgram, runQuery } from './query.js';
import type { Platform, ProcessEntry } from './types.js';

const LIST_TIMEOUT_MS = 10_000;
const KILL_TIMEOUT_MS = 5000;
const TICKS_PER_QUARTER_HOUR = 9_000_000_000n;

/** Windows. */
export const powerShellPlatform: Platform = {
  list(pid) {
    const filter = pid === undefined ? '' : `-Filter 'ProcessId=${pid}'`;
    const script = `Get-CimInstance Win32_Process ${filter} | % { $_.ProcessId,$_.ParentProcessId,$_.CreationDate.Ticks -join ' ' }`;
    const command = systemProgram('WindowsPowerShell\\v1.0\\powershell.exe');
    const args = ['-NoProfile', '-NonInteractive', '-Command', script];
    return listByProgram({ command, args, timeout: LIST_TIMEOUT_MS }, parseLine);
  },
  listsByProgram: true,
  showsEnvironments: false,
  hasProcessGroups: false,
  // Start times are in local time, so a change of time zone moves them by whole quarters of an hour.
  isSameStart: (listed, stored) =>
    /^\d+$/.test(stored) && (BigInt(listed) - BigInt(stored)) % TICKS_PER_QUARTER_HOUR === 0n,
  async killWithDescendants(pid) {
    const args = ['/T', '/F', '/PID', String(pid)];
    await runQuery({ command: systemProgram('taskkill.exe'), args, timeout: KILL_TIMEOUT_MS });
  },
};

function systemProgram(path: string): string {
  return `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\${path}`;
}

function parseLine(line: string): ProcessEntry | undefined {
  const [, pid, parent, started] = /^(\d+) (\d+) (\d+)$/.exec(line.trim()) ?? [];
  if (started === undefined) return undefined;
  return { pid: Number(pid), parent: Number(parent), started, ended: false, environment: () => '' };
}
