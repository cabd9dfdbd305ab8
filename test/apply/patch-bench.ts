import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../../src/common/files.js';
import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
import { newRunId, runFile } from '../../src/records/store.js';
import { applyRun } from '../../src/workflows/history/apply-run.js';
import { collectWork, workingDirectory } from '../../src/workspaces/worktrees/collect.js';
import { createWorktree } from '../../src/workspaces/worktrees/lifecycle.js';
import { has } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

/** How `filesIn` shows the mode of a file that was made private. */
export const PRIVATE = has.modes ? '600' : '666';

/** Makes and applies patches in this process, with a function in place of the agent. */
export async function createPatchBench(context?, repoParent?: string, stateDir?: string) {
  const workbench = await createWorkbench(context, repoParent);
  const bench = { ...workbench, stateDir: stateDir ?? workbench.stateDir };
  const hub = createHub({ ...bench.env, AGENT_ALLOW_WRITE: 'true', AGENT_STATE_DIR: bench.stateDir });
  return {
    ...bench,
    /** Resolves to the id of a run in which `edit` changed the worktree. */
    async makePatch(edit, cwd = bench.repo) {
      const runId = newRunId();
      const worktree = await createWorktree(hub, await findRepository(cwd, { env: hub.env }), cwd, runId);
      edit(workingDirectory(bench.stateDir, worktree));
      await collectWork(hub, worktree, []);
      const record = { version: 1, runId, kind: 'run', status: 'succeeded', title: '', cwd, worktreeId: runId };
      const ended = { createdAt: new Date().toISOString(), background: false, owner: { pid: 1, started: '' } };
      writePrivateFile(runFile(bench.stateDir, runId, 'record'), JSON.stringify({ ...record, ...ended }));
      return runId;
    },
    /** Resolves to the result, or to `{ error }`. */
    apply: (runId, action = 'apply') => applyRun(hub, runId, action).catch((error) => ({ error })),
    read: (path) => readFileSync(join(bench.repo, path), 'utf8'),
  };
}

/** Every entry below `folder` but `.git`, with its mode and content. */
export function filesIn(folder, prefix = '') {
  const entries = readdirSync(join(folder, prefix)).filter((name) => name !== '.git');
  return Object.fromEntries(
    entries.flatMap((name) => {
      const [path, file] = [prefix + name, join(folder, prefix, name)];
      const stats = lstatSync(file);
      const mode = (stats.mode & 0o777).toString(8);
      if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(file)}`]];
      if (stats.isFile()) return [[path, `${mode} ${readFileSync(file, 'latin1')}`]];
      return [[`${path}/`, mode], ...Object.entries(filesIn(folder, `${path}/`))];
    }),
  );
}
