import { join, resolve } from 'node:path';
import { HubError } from '../common/errors.js';
import { isLinkedWorktree } from '../git/locate.js';
import { findRepository, type Repository } from '../git/repository.js';
import type { GitCall } from '../git/run-git.js';
import { isInsideAny, resolveRoots } from '../policy/allowlist.js';

/** The repository around an authorised directory. A `.git` file or link can name any other, so that is checked too. */
export async function authorizeRepository(
  allowedRoots: readonly string[],
  cwd: string,
  call: GitCall,
): Promise<Repository> {
  const repository = await findRepository(cwd, call);
  if (!repository) throw new HubError('not_a_git_repo', `${cwd} is not inside a git repository.`);

  const { root, gitDir, commonDir, config } = repository;
  const pointsBack = gitDir === join(root, '.git') || resolve(gitDir, config['core.worktree'] ?? '') === root;
  const isOwn = (pointsBack && commonDir === gitDir) || isLinkedWorktree(repository);
  const roots = resolveRoots(allowedRoots);
  if (isOwn || [gitDir, commonDir].every((directory) => isInsideAny(roots, directory))) return repository;
  const message = `The .git of ${root} points to a repository outside the allowed roots.`;
  throw new HubError('cwd_outside_allowed', message, 'Ask the user to add that git directory to AGENT_ALLOWED_ROOTS.');
}
