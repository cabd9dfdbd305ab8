import { homedir } from 'node:os';
import { join } from 'node:path';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { parseConfig, readConfigText, type Project } from '../project.js';
import { mapBareReferences } from './references.js';
import { CONFIG_FILES, type ConfigSource } from './user-config.js';

/** The config files that OpenCode would load in the user's own directory. Only what narrows a run is taken from them. */
export function readProjectSources({ directory, folders }: Project): ConfigSource[] {
  const searched = locateRepository(directory) ? folders : ancestors(directory).reverse();
  // ~/.opencode is the user's own.
  const places = searched.flatMap((at) => (at === realPath(homedir()) ? [at] : [at, join(at, '.opencode')]));
  return places
    .flatMap((place) => CONFIG_FILES.map((name) => join(place, name)))
    .flatMap((file) => {
      const text = readConfigText(file);
      // A project may not have the hub read a file or a variable for it.
      return text === undefined
        ? []
        : {
            name: file,
            values: parseConfig(
              mapBareReferences(text, () => 'null'),
              file,
            ),
          };
    });
}

/** From the repository's root down to the task's directory, as far as they are allowed. */
export function projectFolders({ cwd, roots }: Task): string[] {
  const top = locateRepository(cwd)?.root ?? cwd;
  return ancestors(cwd)
    .filter((folder) => isInside(top, folder) && isInsideAny(roots, folder))
    .reverse();
}

export function unloadedWarnings(project: ConfigSource[]): string[] {
  const obeyed = ['$schema', 'enabled_providers', 'disabled_providers', 'permission', 'tools', 'instructions'];
  return project
    .filter(({ values }) => Object.keys(values).some((key) => !obeyed.includes(key)))
    .map(({ name }) => `Only the restrictions in ${name} apply. The rest of that file is not loaded.`);
}
