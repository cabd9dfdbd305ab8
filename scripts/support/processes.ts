import { listDirectory, readText } from '../../src/common/files.js';

/** The command lines of live processes whose arguments or environment mention `text`, apart from `except`. Linux only. */
export function processesMentioning(text: string, except: readonly number[] = []): string[] {
  return listDirectory('/proc')
    .filter((pid) => /^\d+$/.test(pid) && ![process.pid, ...except].includes(Number(pid)))
    .flatMap((pid) => {
      const command = readText(`/proc/${pid}/cmdline`) ?? '';
      const mentions = command.includes(text) || readText(`/proc/${pid}/environ`)?.includes(text);
      return mentions ? `${pid} ${command.replaceAll('\0', ' ').slice(0, 200)}` : [];
    });
}

/** A figure from /proc/PID/status, such as VmRSS or VmHWM, in megabytes. Linux only. */
export function memoryMegabytes(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readText(`/proc/${pid}/status`) ?? '')?.[1]) / 1024;
}
