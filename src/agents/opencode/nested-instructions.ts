import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestors, isInside, toPosix } from '../../common/paths.js';
import { holdsSecrets } from '../../common/secret-files.js';
import { createInstructionReader } from '../instruction-reader.js';
import { guardToolCall, type GuardPolicy } from './guard-policy.js';

/**
 * By hand, OpenCode adds the instructions of a subfolder to the first file that it reads there. It does so only below
 * the directory that it started in, so the guard does it for the project. Makes the text to add for a real path.
 */
export function createNestedInstructions(policy: GuardPolicy): (file: string) => string {
  const { names = [], roots = [] } = policy.instructions ?? {};
  const read = createInstructionReader();
  const mayRead = (path: string): boolean => {
    if (!roots.some((root) => isInside(root, path))) return false;
    if (holdsSecrets(toPosix(path)) || /\/\.git\//i.test(toPosix(path))) return false;
    try {
      guardToolCall(policy, 'read', { filePath: path });
      return true;
    } catch {
      return false;
    }
  };
  return (file) => {
    const sections = ancestors(dirname(file))
      .filter((folder) => folder !== policy.cwd && isInside(policy.cwd, folder))
      .flatMap((folder) => names.map((name) => join(folder, name)).find((each) => existsSync(each)) ?? [])
      .flatMap((found) => (found === file ? [] : read(found, mayRead)));
    return sections.length === 0 ? '' : `\n\n<system-reminder>\n${sections.join('\n\n')}\n</system-reminder>`;
  };
}
