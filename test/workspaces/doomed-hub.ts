// Starts a command in a throwaway copy, stops halfway through making a worktree, and waits there to be killed.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
import { findCommandRunner } from '../../src/workspaces/copies/command-runner.js';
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
await withThrowawayCopy(hub, { from: 'checkout', repository, cwd }, async (copy) => {
  if (command)
    return (await findCommandRunner(hub, { mayBeUnsandboxed: true })).run(copy, { command, timeoutMs: 600_000 });
  // Without a sandbox no command may run.
  writeFileSync(join(copy.tree, 'started'), '');
  await sleep(600_000);
});
