import { hasCode, HubError } from '../../../common/errors.js';
import { findBlobs } from '../../../git/blobs.js';
import { SUBMODULE_MODE } from '../../../git/modes.js';
import type { Repository } from '../../../git/repository.js';
import type { Git } from '../../../git/run-git.js';
import { sidesOf, type ChangedFile } from './changed-files.js';
import type { Ends } from './scope.js';

/**
 * Runs `list`, and says so if it fails or comes out incomplete because a partial clone lacks objects. The hub does not
 * fetch them: git would do that through programs that the repository's config names.
 */
export async function requireFetched<Listed extends { files: ChangedFile[] }>(
  { config }: Repository,
  git: Git,
  { before, after }: Ends,
  list: () => Promise<Listed>,
): Promise<Listed> {
  if (!Object.keys(config).some((key) => /^(?:remote\..*\.promisor|extensions\.partialclone)$/.test(key)))
    return list();
  const command = before
    ? ['git diff --shortstat', before, after ?? []].flat()
    : ['git show --shortstat', after ?? 'HEAD'];
  const notFetched = new HubError(
    'git_failed',
    'This is a partial clone, which lacks some versions of the changed files, and the hub fetches nothing.',
    `Run \`${command.join(' ')}\`, which fetches them, and review again. In CI, clone without --filter.`,
  );
  const listed = await list().catch((error: unknown) => {
    const isMissing =
      hasCode(error, 'git_failed') && /unable to read|bad (?:tree )?object|\^\{tree\}/i.test(error.message);
    throw isMissing ? notFetched : error;
  });
  const ids = listed.files.flatMap(sidesOf).flatMap(({ id, mode }) => (mode === SUBMODULE_MODE ? [] : id));
  const found = await findBlobs(git, ids);
  if (ids.some((id) => !found.has(id))) throw notFetched;
  return listed;
}
