import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
import { diffFromBase, snapshotCopy, withIndexCopy } from '../../src/workspaces/copies/diff.js';
import { withThrowawayCopy } from '../../src/workspaces/copies/throwaway.js';
import { createWorkbench } from '../support/workbench.js';

/** A workbench with a hub in this process, and no agent. */
export async function createCopyBench() {
  const bench = await createWorkbench();
  const hub = createHub(bench.env);
  const repository = () => findRepository(bench.repo, { env: hub.env });
  return {
    ...bench,
    hub,
    repository,
    commit(files) {
      for (const [path, content] of Object.entries<string>(files)) bench.write(path, content);
      bench.git('add', '.');
      bench.git('commit', '-qm', 'Change files');
      return bench.git('rev-parse', 'HEAD');
    },
    /** The source for a copy of a commit's tree, as a review makes one. */
    treeOf: (commit) => ({
      from: 'tree',
      tree: bench.git('rev-parse', `${commit}^{tree}`),
      commit,
      objects: join(bench.repo, '.git/objects'),
    }),
    /** Lends `use` a throwaway copy, by default of the checkout. */
    withCopy: async (source, use, signal?) =>
      withThrowawayCopy(
        hub,
        { from: 'checkout', repository: await repository(), cwd: bench.repo, ...source },
        use,
        signal,
      ),
  };
}

/** What differs between the copy's start and its files now. */
export async function diffCopy(env, copy) {
  const diff = await diffFromBase(env, copy, await withIndexCopy(env, copy, (git) => snapshotCopy(git, copy)));
  return { ...diff, patch: readFileSync(diff.patchFile) };
}
