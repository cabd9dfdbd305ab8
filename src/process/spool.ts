import { statfsSync, unlinkSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

const CHUNK_BYTES = 256 * 1024;
const POLL_MS = 40;
const MIN_FREE_BYTES = 256 * 1024 * 1024;

/**
 * A file to take a CLI's stdout: a CLI that exits without draining a pipe loses its answer, but a write to a file is
 * complete at once. The file has no name, so it goes with the last process that holds it.
 * Undefined on a disk that is nearly full, where a pipe is the smaller risk.
 */
export async function openSpool(directory: string): Promise<FileHandle | undefined> {
  const { bavail, bsize } = statfsSync(directory);
  if (bavail * bsize < MIN_FREE_BYTES) return undefined;
  const path = join(directory, 'stdout');
  const file = await open(path, 'ax+', 0o600);
  unlinkSync(path);
  return file;
}

/** Yields what is appended to `file`, in one reused buffer, until it is read to its end after `writersGone`. */
export async function* follow(file: FileHandle, writersGone: Promise<unknown>): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const writers = { gone: false, wake: (): void => undefined };
  void writersGone.then(() => {
    writers.gone = true;
    writers.wake();
  });

  for (let position = 0; ;) {
    const wereGone = writers.gone;
    const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, position);
    position += bytesRead;
    if (bytesRead > 0) yield buffer.subarray(0, bytesRead);
    else if (wereGone) return;
    else if (!writers.gone) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, POLL_MS);
        writers.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  }
}
