import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ancestors } from '../../src/common/paths.js';
import { findProgram, pathFolders } from '../../src/process/find-program.js';

const SYSTEM_FOLDERS = ['/usr/bin', '/bin'];
const HELPERS = ['git', 'git-lfs', 'git-crypt', 'rg', 'bwrap'];
/** macOS's `security` exits with 44 for an item that it does not find. */
const NO_KEYCHAIN = '#!/bin/sh\nexit 44\n';

/** A program that a stage has on its PATH, if the caller has it. */
export function findHelper(name: string): string | undefined {
  return findProgram(name, callerFolders());
}

/** A stage's PATH. Single programs are linked into `bin`, because their folders may also hold the caller's own CLIs. */
export function helperPath(bin: string): string {
  // A Windows program needs the libraries beside it, and a link needs a privilege.
  if (process.platform === 'win32') return [dirname(process.execPath), ...callerFolders()].join(delimiter);
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const name of HELPERS) {
    const program = findHelper(name);
    if (program !== undefined && !SYSTEM_FOLDERS.includes(dirname(program))) symlinkSync(program, join(bin, name));
  }
  // Claude Code then finds no Keychain, and keeps its login in the stage's home as it does elsewhere.
  if (process.platform === 'darwin') writeFileSync(join(bin, 'security'), NO_KEYCHAIN, { mode: 0o755 });
  return [bin, ...SYSTEM_FOLDERS].join(delimiter);
}

function callerFolders(): string[] {
  const folders = pathFolders(process.env);
  if (process.platform !== 'win32') return [...SYSTEM_FOLDERS, ...folders];
  // Git for Windows has a shell and its tools, but puts only git on PATH.
  const git = findProgram('git', folders);
  const candidates = git === undefined ? [] : ancestors(dirname(git)).map((folder) => join(folder, 'usr', 'bin'));
  return [...candidates.filter((folder) => existsSync(join(folder, 'sh.exe'))), ...folders];
}
