import { hasCode, messageOf } from '../../../common/errors.js';
import { decodeText } from '../../../common/text.js';
import { parseProjectConfig, PROJECT_CONFIG_NAME, type ProjectConfig } from '../../../config/project-config.js';
import { MAX_CONFIG_BYTES } from '../../../config/toml-file.js';
import { findBlobs } from '../../../git/blobs.js';
import type { Git } from '../../../git/run-git.js';

/** The project's file as it is in the tree `base`, so that no change can loosen its own review. A broken one is a warning. */
export async function readBaseProject(
  git: Git,
  base: string,
): Promise<{ project?: ProjectConfig; warnings: string[] }> {
  const ignored = (why: string): { warnings: string[] } => ({
    warnings: [`The project's file in the base of the change is ignored. ${why}`],
  });
  const [mode, , id] = (await git(['ls-tree', base, '--', PROJECT_CONFIG_NAME])).stdout.split(/\s/);
  if (!id) return { warnings: [] };
  if (!mode?.startsWith('100')) return ignored(`${PROJECT_CONFIG_NAME} must be a regular file.`);
  const blob = (await findBlobs(git, [id])).get(id);
  if (!blob) return ignored(`This clone lacks that ${PROJECT_CONFIG_NAME}. \`git cat-file -s ${id}\` fetches it.`);
  if (blob.size > MAX_CONFIG_BYTES) return ignored(`${PROJECT_CONFIG_NAME} is larger than ${MAX_CONFIG_BYTES} bytes.`);
  const { stdoutBytes } = await git(['cat-file', 'blob', id]);
  try {
    const project = parseProjectConfig(decodeText(stdoutBytes), PROJECT_CONFIG_NAME);
    return { project, warnings: project.warnings };
  } catch (error) {
    return ignored(hasCode(error, 'invalid_setting') ? error.message : `${PROJECT_CONFIG_NAME}: ${messageOf(error)}.`);
  }
}
