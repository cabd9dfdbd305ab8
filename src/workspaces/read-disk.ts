// For scans of the user's files, in which a path that is gone or cannot be read is no error.
import { lstatSync, readdirSync, type Dirent, type Stats } from 'node:fs';

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
