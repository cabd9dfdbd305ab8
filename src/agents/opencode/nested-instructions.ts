import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestors, isInside } from '../../common/paths.js';
import { omissionWarnings } from '../instruction-limits.js';
import { createInstructionReader, isSecretOrInGit, type ReadCheck } from '../instruction-reader.js';
import { guardToolCall, type GuardPolicy } from './guard-policy.js';

/**
 * By hand, OpenCode adds the instructions of a subfolder to the first file that it reads there. It does so only below
 * the directory that it started in, so the guard does it for the project. Makes the text to add for a real path.
 * `warn` is told of each file that is left out, once.
 */
export function createNestedInstructions(
  policy: GuardPolicy,
  warn: (message: string) => void,
): (file: string) => string {
  const { names = [], roots = [] } = policy.instructions ?? {};
  const reader = createInstructionReader(policy.project);
  const check: ReadCheck = (path) => {
    if (!roots.some((root) => isInside(root, path))) return 'outside_roots';
    if (isSecretOrInGit(path)) return 'secret';
    try {
      guardToolCall(policy, 'read', { filePath: path });
      return 'allowed';
    } catch {
      return 'denied';
    }
  };
  return (file) => {
    const earlier = reader.omissions().length;
    const sections = ancestors(dirname(file))
      .filter((folder) => folder !== policy.cwd && isInside(policy.cwd, folder))
      .flatMap((folder) => names.map((name) => join(folder, name)).find((each) => existsSync(each)) ?? [])
      .flatMap((found) => (found === file ? [] : reader.read(found, check)));
    for (const message of omissionWarnings(reader.omissions().slice(earlier))) warn(message);
    return sections.length === 0 ? '' : `\n\n<system-reminder>\n${sections.join('\n\n')}\n</system-reminder>`;
  };
}
