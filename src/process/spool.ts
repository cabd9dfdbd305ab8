// A CLI that exits without draining a pipe loses its answer, but a write to a file is complete at once. So stdout goes
// to a file. A write to a full disk would lose the answer too, so the file is kept padded with zeros, and the CLI
// writes over space that is already its own.
import { statfsSync } from 'node:fs';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';

const CHUNK_BYTES = 256 * 1024;
const POLL_MS = 40;
const MIN_FREE_BYTES = 256 * 1024 * 1024;
const PADDING_CHUNKS = 16;
const ZEROS = Buffer.alloc(CHUNK_BYTES);

export interface Spool {
  /** For the CLI's stdout. */
  writerFd: number;
  /** Yields what is written, in one reused buffer, until all is read after `writersGone`. */
  follow(writersGone: Promise<unknown>): AsyncGenerator<Buffer>;
  close(): Promise<unknown>;
}

/**
 * The file has no name, so it goes with the last process that holds it.
 * Undefined on a disk that is nearly full, where a pipe is the smaller risk.
 */
export async function openSpool(directory: string): Promise<Spool | undefined> {
  const handles: FileHandle[] = [];
  const close = (): Promise<unknown> => Promise.allSettled(handles.map((handle) => handle.close()));
  try {
    const { bavail, bsize } = statfsSync(directory);
    if (bavail * bsize < MIN_FREE_BYTES) return undefined;
    const path = join(directory, 'stdout');
    const writer = await open(path, 'wx', 0o600);
    handles.push(writer);
    // Padding is appended, so it can never land on output.
    const file = await open(path, 'a+');
    handles.push(file);
    await unlink(path);
    await pad(file, 0);
    return { writerFd: writer.fd, follow: (writersGone) => follow(file, writersGone), close };
  } catch {
    await close();
    return undefined;
  }
}

/** Tops the padding after `position` up once half of it is used. */
async function pad(file: FileHandle, position: number): Promise<void> {
  if ((await file.stat()).size - position >= (PADDING_CHUNKS * CHUNK_BYTES) / 2) return;
  await file.writev(Array.from({ length: PADDING_CHUNKS }, () => ZEROS));
}

async function* follow(file: FileHandle, writersGone: Promise<unknown>): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const writers = { gone: false, wake: (): void => undefined };
  void writersGone.then(() => {
    writers.gone = true;
    writers.wake();
  });
  const pause = (): Promise<void> =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, writers.gone ? 0 : POLL_MS);
      writers.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });

  for (let position = 0; ;) {
    const wereGone = writers.gone;
    const { bytesRead } = await file.read(buffer, 0, CHUNK_BYTES, position);
    const output = withoutPadding(buffer.subarray(0, bytesRead));
    if (output.length > 0) {
      // A write may have overtaken the read, which then saw padding before the end of that write.
      if (output.includes(0)) await file.read(buffer, 0, output.length, position);
      position += output.length;
      yield output;
    } else if (!wereGone) {
      await pad(file, position).catch(() => undefined);
      await pause();
    } else if (bytesRead === 0) return;
    else position += bytesRead;
  }
}

function withoutPadding(chunk: Buffer): Buffer {
  const firstZero = chunk.indexOf(0);
  if (firstZero < 0) return chunk;
  const isPadding = chunk.subarray(firstZero).equals(ZEROS.subarray(firstZero, chunk.length));
  return chunk.subarray(0, isPadding ? firstZero : chunk.findLastIndex((byte) => byte !== 0) + 1);
}
