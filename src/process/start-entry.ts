import { spawn, type ChildProcess, type IOType, type SpawnOptions } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readText } from '../common/files.js';
import { entryPath } from '../package.js';
import { ownBuild } from './installed-build.js';

interface EntryOptions {
  env?: SpawnOptions['env'];
  stdio: [IOType, IOType, IOType];
}

/** Emits `error` if it could not be started. It may emit `exit`, but on Windows only its closed streams show its end. */
export type StartedEntry = EventEmitter & Pick<ChildProcess, 'stdin' | 'stdout'>;

/** Starts a script on this process's own streams, and exits. */
const START_AND_EXIT = `const options = { stdio: 'inherit', detached: true, windowsHide: true };
require('node:child_process').spawn(process.execPath, [process.argv[1]], options).unref();`;

/** Runs the module whose text arrives on descriptor 3. No path resolves from a data: URL, so it gets its file's URL. */
const RUN_DESCRIPTOR_3 = `const text = require('node:fs').readFileSync(3, 'utf8');
const located = text.replaceAll('import.meta.url', () => JSON.stringify(process.argv[1]));
import('data:text/javascript;base64,' + Buffer.from(located).toString('base64'));`;

/**
 * Starts one of the hub's own programs so that it can outlive this process. Where there is a shell, `shellScript`
 * starts it with `"$0" "$1"`.
 */
export function startEntry(entry: 'worker' | 'watchdog', shellScript: string, options: EntryOptions): StartedEntry {
  const script = entryPath(entry);
  if (process.platform === 'win32') return startOrphaned(script, options);
  const source = entry === 'watchdog' ? ownBuild().sources.watchdog : undefined;
  if (source === undefined) return startDetached('/bin/sh', ['-c', shellScript, process.execPath, script], options);

  // The watchdog's shell starts Node much later, when an upgrade may have taken the file. So the shell holds the text,
  // and its "$0" is a function that runs it.
  const fromMemory = `node=$1 boot=$2 url=$3 source=$(command -p cat <&3); exec 3<&-
start_entry() { exec 4<&0; printf %s "$source" | "$node" -e "$boot" "$url" 3<&0 <&4; }
${shellScript}`;
  const args = ['-c', fromMemory, 'start_entry', process.execPath, RUN_DESCRIPTOR_3, pathToFileURL(script).href];
  const file = openIfUnchanged(script, source);
  const child = startDetached('/bin/sh', args, { ...options, stdio: [...options.stdio, file ?? 'pipe'] });
  if (file !== undefined) closeSync(file);
  // A child that could not be started for want of descriptors has no streams.
  const pipe = (child.stdio as ChildProcess['stdio'] | undefined)?.[3] as Socket | null | undefined;
  pipe?.on('error', () => undefined).end(source);
  pipe?.unref();
  return child;
}

/** `taskkill /T` follows only living parents, so it misses a program whose parent has exited. */
export function startOrphaned(script: string, options: EntryOptions): StartedEntry {
  const parent = startDetached(process.execPath, ['-e', START_AND_EXIT, script], options);
  const started = Object.assign(new EventEmitter(), { stdin: parent.stdin, stdout: parent.stdout });
  // Node destroys a child's stdin when the child exits.
  parent.stdin = null;
  parent.on('error', (error) => started.emit('error', error));
  return started;
}

/** Opens `script` if it still holds `source`. That is safer than a pipe, which this process might not live to fill. */
function openIfUnchanged(script: string, source: string): number | undefined {
  try {
    return readText(script) === source ? openSync(script, 'r') : undefined;
  } catch {
    return undefined;
  }
}

function startDetached(command: string, args: string[], options: SpawnOptions): ChildProcess {
  // The new process's working directory must not hold on to the host's project.
  const cwd = parse(process.execPath).root;
  const child = spawn(command, args, { ...options, cwd, detached: true, windowsHide: true });
  child.unref();
  return child;
}
