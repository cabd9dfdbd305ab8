import { constants, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { PassThrough, type Readable } from 'node:stream';
import { setImmediate as nextPoll, setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../common/errors.js';
import type { Env } from '../../config/setting.js';
import { findSystemProgram } from '../find-program.js';
import { probe } from '../probe.js';

const DRAIN_MS = 500;

export interface OutputEnd {
  /** Stdout and stderr, in the order in which they were written. */
  output: string;
  /** How much of the start was dropped to keep `output` within its limit. */
  droppedBytes: number;
}

/** A real pipe at `path`. What Node gives a child is a socket, on which `echo > /dev/stderr` fails. */
export async function openPipe(path: string, env: Env): Promise<{ reader: Socket; writerFd: number }> {
  const { exitCode, stderr } = await probe(findSystemProgram('mkfifo', env) ?? 'mkfifo', [path], { env });
  if (exitCode !== 0) throw new HubError('storage_failed', `Cannot make a pipe at ${path}: ${stderr.trim()}`);
  const readerFd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writerFd = openSync(path, constants.O_WRONLY);
  return { reader: new Socket({ fd: readerFd, writable: false }), writerFd };
}

/**
 * Starts to read `source`, and returns the function to call once its writers have ended. That waits only briefly, since
 * outside a process namespace a detached process may hold the pipe open for ever.
 */
export function collectOutput(source: Readable | null, maxBytes: number): () => Promise<OutputEnd> {
  const chunks = new PassThrough();
  source?.on('error', () => undefined).pipe(chunks);
  const reading = readOutputEnd(chunks, maxBytes);
  return async () => {
    const waiting = new AbortController();
    await Promise.race([reading, sleep(DRAIN_MS, undefined, { signal: waiting.signal }).then(() => nextPoll())]);
    waiting.abort();
    source?.unpipe().destroy();
    chunks.end();
    return reading;
  };
}

/** Reads to the end, and keeps the last `maxBytes` at most, from the start of a line if there is one among them. */
async function readOutputEnd(chunks: AsyncIterable<Buffer>, maxBytes: number): Promise<OutputEnd> {
  let held: Buffer[] = [];
  let heldBytes = 0;
  let totalBytes = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    totalBytes += chunk.length;
    if ((heldBytes += chunk.length) <= 2 * maxBytes) continue;
    held = [Buffer.concat(held).subarray(heldBytes - maxBytes)];
    heldBytes = maxBytes;
  }
  let end = Buffer.concat(held).subarray(Math.max(heldBytes - maxBytes, 0));
  // A part of a line could hold a part of a secret, which redaction would no longer recognise.
  if (totalBytes > end.length) end = end.subarray(end.subarray(0, -1).indexOf('\n') + 1);
  return { output: end.toString(), droppedBytes: totalBytes - end.length };
}
