import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { readText } from '../../common/files.js';
import { toPosix } from '../../common/paths.js';

/** The files that hold commands which a host, an agent or git runs unasked. */
const HOLDS_COMMANDS =
  /(?:mcp\.json|\/\.\w+\/(?:settings[^/]*|hooks|tasks)\.json|opencode\.jsonc?|\.codex\/config\.toml|\.envrc|pre-commit-config\.ya?ml|lefthook\.\w+|(?:hooks|\.husky)\/[a-z-]+)$/i;
const MAX_BYTES = 256 * 1024;
/** A word with a dot or a slash, after any variable such as `"$CLAUDE_PROJECT_DIR"/` or `${workspaceFolder}/`. */
const PATH_WORD = /(?:\$\{?\w+\}?\\?"?\/)?([\w@./-]+)/g;

/** The paths that the commands in `file` may name, taken from each of `bases`. They need not exist. */
export function scriptsNamedIn(file: string, bases: readonly string[]): string[] {
  const stats = HOLDS_COMMANDS.test(toPosix(file)) ? statSync(file, { throwIfNoEntry: false }) : undefined;
  if (!stats?.isFile() || stats.size > MAX_BYTES) return [];
  const words = [...(readText(file) ?? '').matchAll(PATH_WORD)].map(([, word = '']) => word);
  return [...new Set(words)]
    .filter((word) => /[./]/.test(word))
    .flatMap((word) => bases.map((base) => resolve(base, word)));
}
