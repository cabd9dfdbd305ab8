// An upgrade replaces the files of a hub that keeps running. Two builds must never work together, so a process notes
// at its start which build it belongs to, and keeps the small programs that it may have to start later.
import { createHash, type Hash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { restartNeeded } from '../common/errors.js';
import { fileStamp, readText } from '../common/files.js';
import { entryPath } from '../package.js';

/** The chunks are named after their content, so the index stands for all of them. */
const ENTRIES = ['index', 'worker', 'watchdog', 'opencode-guard'] as const;
const BLOCK_BYTES = 64 * 1024;

type SmallEntry = 'watchdog' | 'opencode-guard';

interface Build {
  /** The entries' file stamps when they last had `digest`. While those hold, the files need not be read again. */
  stamp: string;
  digest: string;
  sources: Record<SmallEntry, string | undefined>;
}

let own: Build | undefined;

/** The build that was on disk at the first call, which every entry makes as it starts. */
export function ownBuild(): Build {
  return (own ??= {
    stamp: stampOnDisk(),
    digest: digestOnDisk(),
    sources: { watchdog: readText(entryPath('watchdog')), 'opencode-guard': readText(entryPath('opencode-guard')) },
  });
}

export function isBuildReplaced(): boolean {
  const build = ownBuild();
  const stamp = stampOnDisk();
  if (stamp !== build.stamp && digestOnDisk() !== build.digest) return true;
  build.stamp = stamp;
  return false;
}

export function assertBuildInPlace(): void {
  if (isBuildReplaced()) throw restartNeeded();
}

/** The text of one of this build's small programs, whatever is on disk now. */
export function entrySource(entry: SmallEntry): string {
  const source = ownBuild().sources[entry];
  if (source === undefined) throw restartNeeded();
  return source;
}

function stampOnDisk(): string {
  return ENTRIES.map((entry) => fileStamp(entryPath(entry))).join();
}

/** A digest of the entries' content, so that installing the same build again changes nothing. */
function digestOnDisk(): string {
  const hash = createHash('sha256');
  for (const entry of ENTRIES) {
    try {
      addFile(hash, entryPath(entry));
    } catch {
      hash.update(`no ${entry}`);
    }
  }
  return hash.digest('hex');
}

/** In blocks, because an idle hub would keep the memory of a whole file. */
function addFile(hash: Hash, file: string): void {
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  const descriptor = openSync(file, 'r');
  try {
    for (let bytes; (bytes = readSync(descriptor, block)) > 0;) hash.update(block.subarray(0, bytes));
  } finally {
    closeSync(descriptor);
  }
}
