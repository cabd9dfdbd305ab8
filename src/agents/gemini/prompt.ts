import { isAbsolute } from 'node:path';
import { listDirectory } from '../../common/files.js';
import { ancestors, realPath } from '../../common/paths.js';
import { isInsideAny } from '../../policy/allowlist.js';
import { withoutLeadingSlash } from '../briefing.js';

/** An `@` that is not escaped, and the start of what Gemini CLI would take for a path. */
const MENTION = /(?<!\\)@(?=("|[^ \t\n\r,;!?()[\]{}"'`]{1,300}))/g;
/** Gemini CLI decodes, unquotes or cuts these in ways that could lead to any file. */
const AMBIGUOUS_PATH = /^[."]|\.\.|[%\\\s\p{Cc}]|^.{300}/u;

export const ESCAPE_NOTE =
  'In the task, a backslash was put before each @ that could have been taken for an attachment. It is not part of the text.';

/**
 * `prompt` as text alone. A leading slash would run as a command, and `@path` would attach a file from `folders`
 * without any rule being asked. Every other `@`, as in most diffs, stays as it is.
 */
export function asPlainText(prompt: string, folders: string[]): { input: string; isEscaped: boolean } {
  const names = new Set(folders.flatMap(listDirectory).map(firstName));
  const mayAttach = (path: string): boolean => {
    if (AMBIGUOUS_PATH.test(path)) return true;
    if (!isAbsolute(path)) return names.has(firstName(path));
    const reached = ancestors(path.replace(/(?<=..)[:#].*|\.$/, '')).find((each) => realPath(each) !== undefined);
    return isInsideAny(folders, realPath(reached ?? path) ?? path);
  };
  const escaped = prompt.replace(MENTION, (at, path: string) => (mayAttach(path) ? `\\${at}` : at));
  return { input: withoutLeadingSlash(escaped), isEscaped: escaped !== prompt };
}

/** The first name of a path without a line number or a full stop, in the form that any volume would take for it. */
function firstName(path: string): string {
  const [name = ''] = path.split(/[/:#]/);
  return name.replace(/\.+$/, '').normalize().toLowerCase();
}
