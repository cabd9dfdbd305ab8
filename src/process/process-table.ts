import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

/** A pid is reused, but not with the same start time. */
export interface ProcessId {
  pid: number;
  started: string;
}

export interface ProcessEntry extends ProcessId {
  parent: number;
  /** The session on Linux, the process group on macOS. A detached child leads both. */
  leader?: number;
  /** Its variables as text; empty where the platform does not show them. */
  environment: () => string;
}

/** The live processes, or only `pid`. Zombies count as gone. */
export function listProcesses(pid?: number): ProcessEntry[] {
  if (process.platform === 'linux') return fromProc(pid).filter(({ ended }) => !ended);
  return process.platform === 'win32' ? fromPowerShell(pid) : fromPs(pid);
}

/** A child that has only just ended counts too: without its start time, every older process would be searched. */
export function identify(pid: number): ProcessId {
  const [entry] = process.platform === 'linux' ? fromProc(pid) : listProcesses(pid);
  return { pid, started: entry?.started ?? '' };
}

let self: ProcessId | undefined;

export function thisProcess(): ProcessId {
  return (self ??= identify(process.pid));
}

export function isAlive({ pid, started }: ProcessId): boolean {
  return Number.isInteger(pid) && listProcesses(pid)[0]?.started === started;
}

/** The process may end at any moment, or belong to another user. */
function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function fromProc(only?: number): (ProcessEntry & { ended: boolean })[] {
  const pids = only === undefined ? readdirSync('/proc').map(Number).filter(Boolean) : [only];
  return pids.flatMap((pid) => {
    const stat = readProc(pid, 'stat');
    // The name in parentheses may hold anything, so fields are counted from its end.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
    const [state, parent, , session] = fields;
    const started = fields[19];
    if (started === undefined) return [];
    return {
      pid,
      started,
      ended: state === 'Z' || state === 'X',
      parent: Number(parent),
      leader: Number(session),
      environment: () => readProc(pid, 'environ'),
    };
  });
}

function outputLines(command: string, args: string[], env?: NodeJS.ProcessEnv): string[] {
  try {
    const options = { env, stdio: 'pipe', timeout: 10_000, maxBuffer: 2 ** 27, windowsHide: true } as const;
    return execFileSync(command, args, { ...options, encoding: 'utf8' }).split('\n');
  } catch {
    return []; // ps exits 1 when no process matches
  }
}

function fromPs(only?: number): ProcessEntry[] {
  const selection = only === undefined ? ['-ax'] : ['-p', String(only)];
  const args = [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
  return outputLines('/bin/ps', args, { LC_ALL: 'C', TZ: 'UTC' }).flatMap((line) => {
    const [, pid, parent, group, started] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.{24})/.exec(line) ?? [];
    if (started === undefined) return [];
    return { pid: Number(pid), started, parent: Number(parent), leader: Number(group), environment: () => line };
  });
}

function fromPowerShell(only?: number): ProcessEntry[] {
  const filter = only === undefined ? '' : `-Filter 'ProcessId=${only}'`;
  const script = `Get-CimInstance Win32_Process ${filter} | % { $_.ProcessId,$_.ParentProcessId,$_.CreationDate.Ticks -join ' ' }`;
  const shell = `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`;
  return outputLines(shell, ['-NoProfile', '-NonInteractive', '-Command', script]).flatMap((line) => {
    const [pid, parent, started] = line.trim().split(' ');
    return started ? { pid: Number(pid), started, parent: Number(parent), environment: () => '' } : [];
  });
}
