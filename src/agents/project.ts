import { statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { HubError } from '../common/errors.js';
import { readText } from '../common/files.js';
import { asObject, type JsonObject } from '../common/json.js';
import { ancestors, isInside, realPath } from '../common/paths.js';
import { locateRepository } from '../git/locate.js';
import type { Task } from './agent.js';

const MAX_CONFIG_BYTES = 4 * 1024 * 1024;

/** The user's own checkout, whose restrictions hold for a run in a copy of it too. */
export interface Project {
  /** The directory that the user named. */
  directory: string;
  /** The top of its repository, or `directory` outside one. */
  root: string;
  /** What stands for `root` in this run: the worktree, or `root` itself. */
  workRoot: string;
  /** From `root` down to `directory`. */
  folders: string[];
}

export type ProjectRoots = Pick<Project, 'root' | 'workRoot'>;

export function projectOf({ cwd, origin: directory = cwd }: Task): Project {
  const root = locateRepository(directory)?.root ?? directory;
  const folders = ancestors(directory).filter((folder) => isInside(root, folder));
  return { directory, root, workRoot: resolve(cwd, relative(directory, root)), folders: folders.reverse() };
}

/** What stands for a path of the checkout in this run. */
export function workPath({ root, workRoot }: ProjectRoots, path: string): string {
  return join(workRoot, relative(root, path));
}

/** The path in the checkout that a path of this run stands for. One outside the project stays as it is. */
export function checkoutPath({ root, workRoot }: ProjectRoots, path: string): string {
  return isInside(workRoot, path) ? join(root, relative(workRoot, path)) : path;
}

/** An absolute path or glob, and also what it names in the worktree if the run has one. */
export function withCopy(project: Project, path: string): string[] {
  const { root, workRoot } = project;
  if (root === workRoot) return [path];
  if (isInside(root, path)) return [path, workPath(project, path)];
  const anyDepth = path.indexOf('**');
  const reachesProject = anyDepth >= 0 && isInside(path.slice(0, anyDepth), root);
  return reachesProject ? [path, join(workRoot, path.slice(anyDepth))] : [path];
}

/** The text of a config file, which in a repository may be a link to a device or a pipe. */
export function readConfigText(file: string): string | undefined {
  const stats = realPath(file) === undefined ? undefined : statSync(file);
  if (!stats?.isFile()) return undefined;
  if (stats.size <= MAX_CONFIG_BYTES) return readText(file);
  throw new HubError(
    'agent_error',
    `${file} is larger than ${MAX_CONFIG_BYTES} bytes.`,
    'Correct or remove that file.',
  );
}

/** JSON with comments. A file that cannot be parsed stops the run, because its restrictions would be lost. */
export function parseConfig(text: string, source: string): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return asObject(value);
  // UTF-16 that was read as UTF-8 has a NUL beside each letter.
  if (text.includes('\0'))
    throw new HubError('agent_error', `${source} is not saved as UTF-8 text.`, 'Save it as UTF-8, and not as UTF-16.');
  const line = text.slice(0, first.offset).split('\n').length;
  const message = `${source} is not valid JSON: ${printParseErrorCode(first.error)} on line ${line}.`;
  throw new HubError('agent_error', message, "Correct the CLI's config there.");
}

/** A CLI's config file, which counts as empty if it is missing. */
export function readConfig(file: string): JsonObject {
  return parseConfig(readConfigText(file) ?? '', file);
}
