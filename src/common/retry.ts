import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from './errors.js';

const PAUSES_MS = [100, 200, 400, 800, 1500, 2000];

/** Whether an error of Node's or git's says that the disk is full. */
export function isDiskFull(error: unknown): boolean {
  return /ENOSPC|EDQUOT|No space left|Out of diskspace|Disk quota|unable to write/i.test(messageOf(error));
}

/** Tries `action` for five seconds while the disk is full, since another program may fill it only for a moment. */
export async function retryWhileDiskIsFull<Result>(action: () => Promise<Result> | Result): Promise<Result> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await action();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      await sleep(pauseMs);
    }
  }
  return action();
}
