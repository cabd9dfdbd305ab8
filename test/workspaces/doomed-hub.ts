// Starts a command in a throwaway copy, stops halfway through making a worktree, and waits there to be killed.
import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
import { runInCopy } from '../../src/workspaces/copies/run-in-copy.js';
import { withThrowawayCopy } from '../../src/workspaces/copies/throwaway.js';
import { createWorktree } from '../../src/workspaces/worktrees/lifecycle.js';

const [cwd, command] = process.argv.slice(2);
const hub = createHub(process.env);
const repository = await findRepository(cwd, { env: hub.env });

await new Promise((halfMade) => {
  const git = (args, options) =>
    args[0] === 'ls-files' ? new Promise<never>(halfMade) : repository.git(args, options);
  void createWorktree(hub, { ...repository, git }, cwd, 'id');
});
await withThrowawayCopy(hub, { from: 'checkout', repository, cwd }, (copy) =>
  runInCopy(hub, copy, { command, timeoutMs: 600_000 }),
);
