import { statSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import { realPath } from '../../common/paths.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { projectOf, workPath } from '../project.js';

/** What Copilot CLI reads as it starts, in each folder from the top of the repository down. */
const INSTRUCTION_PATHS = [
  ...['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'],
  ...['.claude/CLAUDE.md', '.claude/rules', '.github/copilot-instructions.md', '.github/instructions'],
];

/** Copilot CLI follows a link among the project's instructions to anywhere. Finds one that a run must not read. */
export function findUnreadableInstructions(task: Task, isDenied: (path: string) => boolean): string | undefined {
  const project = projectOf(task);
  const seen = new Set<string>();
  const search = (path: string): string[] => {
    const real = realPath(path);
    if (real === undefined || seen.has(real)) return [];
    seen.add(real);
    if (isDenied(real) || (real !== path && !isInsideAny([project.workRoot, ...task.roots], real))) return [path];
    return statSync(real).isDirectory() ? listDirectory(real).flatMap((name) => search(join(real, name))) : [];
  };
  const paths = project.folders.flatMap((folder) =>
    INSTRUCTION_PATHS.map((name) => join(workPath(project, folder), name)),
  );
  return paths.flatMap(search)[0];
}
