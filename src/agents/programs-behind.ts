import { lstatSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, relative, resolve } from 'node:path';
import { ancestors, isInside, realPath } from '../common/paths.js';
import type { Env } from '../config/setting.js';
import { pathFolders, pathVariable } from '../process/find-program.js';
import { binSetting, type Cli, type Executable } from './agent.js';
import { codexBundle } from './codex/native.js';
import { traceProgram, type Trace } from './wrappers/trace.js';
import { managedVariables, managerOf } from './wrappers/version-manager.js';

/** A CLI is resolved afresh for each run, so a trace lasts no longer than that. */
const traces = new WeakMap<Executable, Trace>();

export function traceOf(executable: Executable, env: Env): Trace {
  const trace = traces.get(executable) ?? traceProgram(executable.args[0] ?? executable.command, env);
  traces.set(executable, trace);
  return trace;
}

/** The programs and package folders that a wrapper leads to, which a sandbox must let it reach. */
export function programsBehind(executable: Executable, env: Env = process.env): string[] {
  const { programs } = traceOf(executable, env);
  if (programs.size <= 1) return [];
  const paths = [...programs].flatMap(([path, kind]) => {
    const hops = linkHops(path);
    const real = hops.at(-1) ?? path;
    if (kind !== 'node') return [codexBundle(real) ?? [], hops].flat();
    // Node finds a script's package from its real path, so a link to the script must stay a link in the sandbox.
    const packages = ancestors(real).findLast((folder) => basename(folder) === 'node_modules');
    if (packages === undefined) return hops;
    const linkFolders = hops.slice(0, -1).map((hop) => dirname(hop));
    return [packages, ...linkFolders.filter((folder) => !isInside(folder, homedir())), ...hops];
  });
  return [...new Set(paths)];
}

/**
 * What Codex starts inside its own sandbox: its binary, and the tools bundled with it. A wrapper is left out, since it
 * may hold a key.
 */
export function codexPrograms(executable: Executable, env: Env): string[] {
  const trace = traceOf(executable, env);
  const started = trace.isWrapper ? binariesIn(trace) : [executable.args[0] ?? executable.command];
  return [...new Set(started.map((program) => codexBundle(program) ?? program))];
}

/** The real paths of the CLI's own binaries that its program plainly leads to. */
export function cliBinaries({ executable, env, agent }: Cli): Set<string> {
  const isCli = new RegExp(`${agent.name}[^\\\\/]*(?:[\\\\/]versions[\\\\/][^\\\\/]+)?$`);
  const trace = traceOf(executable, env);
  const binaries = binariesIn(trace).filter((path) => isCli.test(path));
  if (binaries.length > 0 || agent.nativeBinary) return new Set(binaries);
  // A CLI that is written for Node has a script in a package, and no binary.
  const scripts = [...trace.programs].flatMap(([path, kind]) => (kind === 'node' ? (realPath(path) ?? []) : []));
  return new Set(scripts.filter((path) => isCli.test(path) && path.includes('node_modules')));
}

/** What to tell of a wrapper whose target cannot be read from it, and so may be out of a confined run's sight. */
export function untracedWrapper(cli: Cli): string[] {
  if (!traceOf(cli.executable, cli.env).isWrapper || cliBinaries(cli).size > 0) return [];
  return [
    `${cli.executable.path} is a wrapper, and the hub cannot tell what it starts. Name that program's folder in AGENT_EXTRA_READS, or the program in ${binSetting(cli.agent)}.`,
  ];
}

/** The other files that a wrapper reads. They may hold keys, so they are for the CLI and not for its commands. */
export function wrapperInputs(executable: Executable, env: Env = process.env): string[] {
  return [...traceOf(executable, env).inputs].flatMap(linkHops);
}

/**
 * `env` with what a version manager would add on the way to the CLI. Its programs come first on PATH, so that a
 * wrapper which starts `node` does not reach the manager's shim, which would read the project's files.
 */
export function withManagedPrograms(executable: Executable, env: Env): Env {
  const manager = managerOf(executable.path, env);
  const managed = { ...env, ...(manager && managedVariables(manager, env)) };
  const { managedFolders } = traceOf(executable, managed);
  if (managedFolders.size === 0) return managed;
  return { ...managed, [pathVariable(managed)]: [...managedFolders, ...pathFolders(managed)].join(delimiter) };
}

function binariesIn({ programs }: Trace): string[] {
  return [...programs].flatMap(([path, kind]) => (kind === 'binary' ? (realPath(path) ?? []) : []));
}

/** `path`, then what it becomes as each symlink in it is followed. The last is the real path. */
function linkHops(path: string): string[] {
  if (realPath(path) === undefined) return [path];
  const link = ancestors(path).findLast((each) => lstatSync(each, { throwIfNoEntry: false })?.isSymbolicLink());
  if (link === undefined) return [path];
  return [path, ...linkHops(join(resolve(dirname(link), readlinkSync(link)), relative(link, path)))];
}
