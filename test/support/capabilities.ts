import { existsSync, mkdtempSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findHelper } from '../../scripts/support/helper-programs.js';

const isLinux = process.platform === 'linux';
const isPosix = process.platform !== 'win32';

/** On a volume that ignores letter case, if there is one. `.ci/run` mounts one on Linux. */
export const CASELESS_FOLDER = process.env.TEST_CASELESS_FOLDER || tmpdir();

/**
 * What a test may need and a platform may lack. Linux is expected to have every program, so that a missing one fails
 * there and is not skipped.
 */
export const has = {
  /** The hub's sandbox, and with it namespaces and private mounts. */
  bubblewrap: isLinux,
  procFiles: isLinux,
  /** A `ps` that shows process groups and environments. */
  ps: isPosix,
  /** Signals that can be caught, and that stop and continue a process. Windows can only end one. */
  signals: isPosix,
  /** POSIX permission bits. */
  modes: isPosix,
  /** Those bits also refuse this user, who is not root. */
  permissionChecks: isPosix && process.getuid?.() !== 0,
  /** Windows allows them only to administrators and in Developer Mode. */
  symlinks: isPosix || canMakeSymlink(),
  fifos: isPosix,
  /** File names with quotes, colons and line breaks. */
  anyNames: isPosix,
  /** File names that are not UTF-8. */
  byteNames: isLinux,
  /** `CASELESS_FOLDER` opens a file by its name in another case, and in another Unicode form. */
  ignoredCase: opensBy('name', 'NAME'),
  ignoredUnicodeForm: opensBy('\u00e9', 'e\u0301'),
  /** NTFS's streams, and the names that Windows pads or shortens. */
  ntfsAliases: !isPosix,
  /** macOS's `sandbox-exec`. */
  seatbelt: process.platform === 'darwin',
  /** `sh` and its usual tools, which Git for Windows brings along. */
  shell: isPosix || findHelper('sh') !== undefined,
  /** A script with a `#!` line starts as a program. */
  scripts: isPosix,
  /** `script`, which gives a program a terminal. */
  terminal: isPosix,
  /** The CLIs run commands and hooks with `sh`. On Windows they use PowerShell or cmd. */
  shellInClis: isPosix,
  /** Codex's own sandbox can confine reads. */
  confinedCodex: isPosix,
  /** A `/usr/bin/python3` with venv, pip, setuptools and wheel. */
  python: isLinux,
  gitLfs: isLinux || findHelper('git-lfs') !== undefined,
  gitCrypt: isLinux || findHelper('git-crypt') !== undefined,
};

export type Capability = keyof typeof has;

/** For `skipIf`. */
export const lacks = (...needed: Capability[]) => needed.some((name) => !has[name]);

function canMakeSymlink() {
  return succeedsIn(tmpdir(), (folder) => {
    symlinkSync('target', join(folder, 'link'));
    return readlinkSync(join(folder, 'link')) === 'target';
  });
}

function opensBy(name: string, otherName: string) {
  return succeedsIn(CASELESS_FOLDER, (folder) => {
    writeFileSync(join(folder, name), '');
    return existsSync(join(folder, otherName));
  });
}

function succeedsIn(parent: string, attempt: (folder: string) => boolean) {
  const folder = mkdtempSync(join(parent, 'capability-'));
  try {
    return attempt(folder);
  } catch {
    return false;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
