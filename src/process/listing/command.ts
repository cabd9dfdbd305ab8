// Where there is no /proc, a program lists the processes: ps, or PowerShell on Windows.
import { execFile, execFileSync } from 'node:child_process';
import type { Listing, ProcessEntry } from './entry.js';

interface Query {
  command: string;
  args: string[];
  env?: NodeJS.ProcessEnv;
  timeout: number;
  parseLine: (line: string) => ProcessEntry | undefined;
}

const OPTIONS = { encoding: 'utf8', killSignal: 'SIGKILL', maxBuffer: 2 ** 27, windowsHide: true } as const;
/** A program that hung is not asked again for this long, or every step of ending a run would wait for it. */
const PAUSE_AFTER_HANG_MS = 10_000;

let pausedUntil = 0;

export async function listFromCommand(only?: number): Promise<Listing> {
  const query = nextQuery(only);
  if (!query) return undefined;
  const { command, args, env, timeout } = query;
  const startedAt = performance.now();
  const output = await new Promise<string | undefined>((resolve) => {
    execFile(command, args, { ...OPTIONS, env, timeout }, (error, stdout) => resolve(error ? undefined : stdout));
  }).catch(() => undefined);
  return readOutput(query, output, startedAt);
}

export function listFromCommandSync(only?: number): Listing {
  const query = nextQuery(only);
  if (!query) return undefined;
  const { command, args, env, timeout } = query;
  const startedAt = performance.now();
  try {
    return readOutput(query, execFileSync(command, args, { ...OPTIONS, env, timeout, stdio: 'pipe' }), startedAt);
  } catch {
    return readOutput(query, undefined, startedAt);
  }
}

function nextQuery(only?: number): Query | undefined {
  if (performance.now() < pausedUntil) return undefined;
  return process.platform === 'win32' ? powerShellQuery(only) : psQuery(only);
}

function readOutput({ parseLine, timeout }: Query, output: string | undefined, startedAt: number): Listing {
  const now = performance.now();
  if (!output && now - startedAt > timeout * 0.9) pausedUntil = now + PAUSE_AFTER_HANG_MS;
  return output?.split('\n').flatMap((line) => parseLine(line) ?? []);
}

function psQuery(only?: number): Query {
  const selection = only === undefined ? ['-ax'] : ['-p', String(only)];
  return {
    command: '/bin/ps',
    args: [...selection, '-Eww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='],
    env: { LC_ALL: 'C', TZ: 'UTC' },
    timeout: 4000,
    parseLine(line) {
      const fields = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S)\S*\s+(\w{3} \w{3} [ \d]\d [\d:]{8} \d{4})/.exec(line) ?? [];
      const [, pid, parent, group, state, started] = fields;
      if (started === undefined) return undefined;
      const numbers = { pid: Number(pid), parent: Number(parent), leader: Number(group) };
      return { ...numbers, started, ended: state === 'Z', environment: () => line };
    },
  };
}

function powerShellQuery(only?: number): Query {
  const filter = only === undefined ? '' : `-Filter 'ProcessId=${only}'`;
  const script = `Get-CimInstance Win32_Process ${filter} | % { $_.ProcessId,$_.ParentProcessId,$_.CreationDate.Ticks -join ' ' }`;
  return {
    command: `${process.env.SystemRoot ?? 'C:\\Windows'}\\System32\\WindowsPowerShell\\v1.0\\powershell.exe`,
    args: ['-NoProfile', '-NonInteractive', '-Command', script],
    timeout: 10_000,
    parseLine(line) {
      const [, pid, parent, started] = /^(\d+) (\d+) (\d+)$/.exec(line.trim()) ?? [];
      if (started === undefined) return undefined;
      return { pid: Number(pid), parent: Number(parent), started, ended: false, environment: () => '' };
    },
  };
}
