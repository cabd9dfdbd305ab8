import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../common/files.js';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { shellBriefing } from '../briefing.js';

const MAX_FILE_BYTES = 256 * 1024;

/** From the repository's root down to the task's directory, as far as they are allowed. */
export function projectFolders({ cwd, roots }: Task): string[] {
  const top = locateRepository(cwd)?.root ?? cwd;
  return ancestors(cwd)
    .filter((folder) => isInside(top, folder) && isInsideAny(roots, folder))
    .reverse();
}

/** OpenCode starts outside the project, so it is told where that is, and given the AGENTS.md files it would have read. */
export function writeInstructions(task: Task, userFolder: string): string {
  const ofProject = (task.skipsProjectInstructions ? [] : projectFolders(task))
    .flatMap((folder) => realPath(join(folder, 'AGENTS.md')) ?? realPath(join(folder, 'CLAUDE.md')) ?? [])
    .filter(
      (file) => isInsideAny(task.roots, file) && statSync(file).isFile() && statSync(file).size <= MAX_FILE_BYTES,
    );
  const sections = [
    `The project's directory is ${task.cwd}. Work there, whatever working directory is named above; relative paths start there.`,
    ...shellBriefing(task),
    ...[join(userFolder, 'AGENTS.md'), ...ofProject].flatMap((file) => readText(file) ?? []),
  ];
  const file = join(task.tempDir, 'instructions.md');
  writeFileSync(file, sections.join('\n\n'));
  return file;
}
