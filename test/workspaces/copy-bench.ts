import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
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
