import { basename, delimiter, dirname } from 'node:path';
import { makePrivateDirectory } from '../../common/files.js';
import { isInside } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Cli, Task } from '../agent.js';
import { cloudLogins } from './clouds.js';
import { FileSearch } from './file-search.js';
import { signInLimits } from './limits.js';
import { asPath, pathsInShellScript, pathsNamedIn } from './named-paths.js';

// The rule for what a CLI may reach in order to sign in. It may read each file that its environment or its sign-in
// settings name, and what those files name in turn. It may write where a cloud's tools save a refreshed token.

/** A variable that may name a folder or a list of paths, and whose file may name further files. */
const SIGN_IN_VARIABLE =
  /^(?!XDG_|CLAUDE_CONFIG_DIR$|GIT_|STARSHIP_).*(?:CONFIG|CERT|_CA_|CREDENTIAL|HELPER|STORE_DIR)/i;

/** What a CLI's own config says about signing in. */
export interface SignInSettings {
  /** The CLI's environment, with what its settings add to it. */
  env: Env;
  /** Command lines and other values that may name files. */
  values: string[];
  /** Settings files that the CLI reads without being told. */
  files?: string[];
  providers?: string[];
}

export interface SignInAccess {
  readable: string[];
  writable: string[];
  protected: string[];
  /** Names what the settings mention and the sandbox still hides. */
  leftOut: string[];
}

export function signInAccess(task: Task, cli: Cli, settings: SignInSettings): SignInAccess {
  const { env, values, files = [], providers = [] } = settings;
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? { name, value } : []));
  const search = new FileSearch(env, signInLimits(task, cli));
  for (const { name, value } of variables) {
    if (SIGN_IN_VARIABLE.test(name)) search.follow([value, ...value.split(delimiter)].flatMap(asPath));
    else search.takeFiles(asPath(value));
  }
  search.follow([
    ...files,
    ...values.flatMap((value) => [...asPath(value), ...pathsNamedIn(value, env), ...pathsInShellScript(value, env)]),
  ]);

  const names = [
    ...variables.map(({ name }) => name),
    ...providers,
    ...[...search.found].map((path) => basename(path)),
  ];
  const clouds = cloudLogins(names, env).filter(({ folder }) => search.mayOpen(folder));
  search.follow(clouds.flatMap(({ folder, settings: inside }) => [folder, ...inside]));
  const caches = clouds.flatMap(({ writable }) => writable);
  caches.forEach(makeCache);
  const hidden = [...search.withheld].filter(
    (path) => dirname(path) !== path && ![...task.roots, ...task.extraReads].some((shown) => isInside(shown, path)),
  );
  return {
    readable: [...search.found],
    writable: caches.filter((path) => search.mayOpen(path)),
    protected: clouds.flatMap((cloud) => cloud.protected),
    leftOut: [
      ...naming(hidden, (list) => `The sandbox hides ${list}, which its sign-in settings name.`),
      ...naming([...search.unfollowed], (list) => `What ${list} names stays hidden, because that lies in the project.`),
    ],
  };
}

function naming(paths: string[], sentence: (list: string) => string): string[] {
  return paths.length === 0 ? [] : [sentence(paths.join(', '))];
}

/** Only a folder that exists can be mounted writable. */
function makeCache(folder: string): void {
  try {
    makePrivateDirectory(folder);
  } catch {
    // The cloud's own tools could not make the folder either.
  }
}
