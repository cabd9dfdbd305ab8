import { join } from 'node:path';
import { listDirectory, readJson } from '../../common/files.js';
import { asObject, type JsonObject } from '../../common/json.js';
import { isInside, realPath } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { signInLimits } from './limits.js';

export interface OwnFolders {
  folders: string[];
  /** Entries of those folders that the CLI must not change. */
  protected?: string[];
  /** The files that can hold a login, and how to know one. */
  logins: string[];
  isLogin: (content: JsonObject) => boolean;
}

/**
 * The links by which a CLI's login and its other state lie outside its own folders, so that it can write through them.
 * A shell that shares the CLI's sandbox can plant such a link. So a login must look like one, and a run with such a
 * shell gets nothing else.
 */
export function linkedOut(task: Task, cli: Cli, own: OwnFolders): string[] {
  const limits = signInLimits(task, cli);
  const folders = own.folders.flatMap((folder) => realPath(folder) ?? []);
  const target = (path: string): string | undefined => {
    const real = realPath(path);
    return real === undefined || folders.some((folder) => isInside(folder, real)) ? undefined : real;
  };
  const logins = own.logins.filter((file) => target(file) && own.isLogin(asObject(readJson(file))));
  if (task.shell?.kind === 'shared') return logins;

  const entries = own.folders.flatMap((folder) => listDirectory(folder).map((name) => join(folder, name)));
  const state = entries.filter((entry) => {
    const real = own.logins.includes(entry) || own.protected?.includes(entry) ? undefined : target(entry);
    return real !== undefined && !limits.isInProject(real) && !limits.isTooWide(real);
  });
  return [...logins, ...state];
}
