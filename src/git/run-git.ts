import { devNull } from 'node:os';
import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { findSystemProgram } from '../process/find-program.js';
import { probe, type ProbeOptions, type ProbeResult } from '../process/probe.js';

const TIMEOUT_MS = 600_000;

export type GitConfig = Record<string, string>;

export interface GitCall {
  env: Env;
  signal?: AbortSignal;
}

export interface GitOptions {
  input?: string | Buffer;
  /** A non-zero exit is an answer, not a `git_failed`. */
  allowFailure?: boolean;
  onStdout?: ProbeOptions['onStdout'];
}

export type Git = (args: readonly string[], options?: GitOptions) => Promise<ProbeResult>;

/** Settings by which a repository could have git start a program, or write on a read. */
const INERT_CONFIG: GitConfig = {
  'core.fsmonitor': 'false',
  'core.hooksPath': devNull,
  'log.showSignature': 'false',
  'diff.ignoreSubmodules': 'dirty',
  'submodule.recurse': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

/** Without this, Git for Windows fails on a path of 260 characters, which a file in a private copy reaches sooner. */
const LONG_PATHS: GitConfig = { 'core.longpaths': 'true' };

/** Inherited from a git hook or a shell, these would point git at another repository, or at a program. */
const INHERITED_GIT = /^GIT_(?!CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM)$|SSL_|AUTHOR_|COMMITTER_|EXEC_PATH$)/;

/** An environment in which git, whoever starts it, runs no hook or monitor and takes no optional lock. */
export function inertGitEnvironment(env: Env, config: GitConfig = {}): Env {
  const entries = [...trustSettings(env), ...Object.entries({ ...INERT_CONFIG, ...LONG_PATHS, ...config })];
  const variables = entries.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...Object.fromEntries([...Object.entries(env).filter(([name]) => !INHERITED_GIT.test(name)), ...variables]),
    GIT_CONFIG_COUNT: String(entries.length),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
  };
}

/** Which repositories git opens, as a container or a CI job says it in variables. No such setting starts a program. */
function trustSettings(env: Env): [key: string, value: string][] {
  const count = Math.min(Number(env.GIT_CONFIG_COUNT) || 0, Object.keys(env).length);
  const counted = Array.from({ length: count }, (_, index): [string, string] => [
    env[`GIT_CONFIG_KEY_${index}`] ?? '',
    env[`GIT_CONFIG_VALUE_${index}`] ?? '',
  ]);
  // `git -c` hands its settings down in this variable, quoted as for a shell.
  const handedDown = [
    ...(env.GIT_CONFIG_PARAMETERS ?? '').matchAll(/(?<=^| )'([\w.]+)'?='?((?:'\\['!]'|[^'])*)'/g),
  ].map(([, key = '', value = '']): [string, string] => [key, value.replace(/'\\(['!])'/g, '$1')]);
  return [...counted, ...handedDown].filter(([key]) => /^safe\.(?:directory|bareRepository)$/i.test(key));
}

export interface GitOverrides {
  config?: GitConfig;
  /** Replaces the repository's git directory altogether. */
  gitDir?: string;
  indexFile?: string;
}

export function createGit(workTree: string, call: GitCall, own: GitOverrides = {}): Git {
  const program = findSystemProgram('git', call.env);
  const env = {
    ...inertGitEnvironment(call.env, own.config),
    GIT_WORK_TREE: workTree,
    GIT_DIR: own.gitDir,
    GIT_INDEX_FILE: own.indexFile,
    // A partial clone would fetch missing objects through a command that its config names.
    GIT_ALLOW_PROTOCOL: 'none',
    LC_ALL: 'C',
  };
  return async ([command = '', ...args], { input, allowFailure, onStdout } = {}) => {
    if (program === undefined) throw new HubError('git_failed', 'git was not found.', 'Install git 2.31 or later.');
    const noDrivers = /^(?:diff|show|log)/.test(command) ? ['--no-ext-diff', '--no-textconv'] : [];
    const options = { cwd: workTree, env, input, onStdout, signal: call.signal, timeoutMs: TIMEOUT_MS };
    const result = await probe(program, [command, ...noDrivers, ...args], options);
    if (result.exitCode === 0 || (allowFailure && result.exitCode !== null)) return result;
    throw new HubError('git_failed', `git ${command} failed: ${result.stderr.trim()}`);
  };
}

/** The fields of `-z` output. */
export function splitNul(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** The folders that git's search for untracked files was not allowed to enter. It only warns of them. */
export function unopenedFolders(stderr: string): string[] {
  return [...stderr.matchAll(/^warning: could not open directory '(.*?)\/?': Permission denied$/gm)].flatMap(
    ([, folder]) => folder ?? [],
  );
}

export function joinNul(fields: readonly string[]): string {
  return fields.map((field) => `${field}\0`).join('');
}

/** Limits a command to `paths`, which are taken as they are and not as patterns. None means all. */
export function pathspec(paths: readonly string[]): string[] {
  return ['--', ...paths.map((path) => `:(literal)${path}`)];
}
