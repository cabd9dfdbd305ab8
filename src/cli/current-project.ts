import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../common/errors.js';
import { PROJECT_CONFIG_NAME, readProjectFile, type ProjectFile } from '../config/project-config.js';
import { locateRepository } from '../git/locate.js';

export interface CurrentProject {
  path: string;
  found: boolean;
  file?: ProjectFile;
  /** Why the file cannot be read. */
  error?: string;
}

/** The config file of the repository that the current directory is in, if it is in one. */
export function currentProject(): CurrentProject | undefined {
  const root = locateRepository(process.cwd())?.root;
  if (root === undefined) return undefined;
  const path = join(root, PROJECT_CONFIG_NAME);
  try {
    return { path, found: existsSync(path), file: readProjectFile(root) };
  } catch (error) {
    return { path, found: true, error: messageOf(error) };
  }
}
