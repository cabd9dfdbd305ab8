// Writes and matches Claude Code's rules for paths, such as `Read(//home/me/private/**)`.
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { relativePosix, toPosix } from '../../common/paths.js';
import type { Task } from '../agent.js';
import { withCopy, type Project } from '../project.js';
import { anyPathGlob } from '../wildcard.js';

const PATH_RULE = /^(Read|Edit|Write|Grep|Glob|NotebookEdit|MultiEdit)\((.+)\)$/s;
/** What the names in the hub's state folder are made of. */
const NAME_CHARACTERS = 'abcdefghijklmnopqrstuvwxyz0123456789._-';

/**
 * A rule's path is read from the file that holds it or from the working directory, and neither is the same in a run.
 * So the rule is also given with absolute paths, in the user's checkout and in the worktree.
 */
export function anchorRule(rule: string, base: string, directory: string, project: Project): string[] {
  const [, tool, pattern = ''] = PATH_RULE.exec(rule.trim()) ?? [];
  if (tool === undefined || pattern.startsWith('!')) return [rule];
  const below = (folder: string, rest: string): string[] =>
    withCopy(project, join(folder, rest)).map((path) => {
      const prefix = [project.workRoot, folder].find((each) => path.startsWith(each)) ?? '';
      return `${tool}(${absolutePattern(literal(prefix) + path.slice(prefix.length))})`;
    });
  if (pattern.startsWith('//')) return [rule, ...(isAbsolute(pattern) ? below('/', pattern.slice(2)) : [])];
  if (pattern.startsWith('~/')) return [rule, ...below(homedir(), pattern.slice(2))];
  if (pattern.startsWith('/')) return below(base, pattern);
  // As in .gitignore, a bare name matches at any depth.
  return [rule, ...below(directory, /\/./.test(pattern) ? pattern : `**/${pattern}`)];
}

/** The rule that covers each edit in `folder`. */
export function editRuleFor(folder: string): string {
  return `Edit(${absolutePattern(`${literal(folder)}/**`)})`;
}

/**
 * The rules that cover reading `folder`, but not the worktree `except` in it. A denial has no exceptions, and more
 * worktrees may appear during the run. So each rule covers the names that first differ from the worktree's path at one
 * character.
 */
export function concealmentRules({ folder, except }: NonNullable<Task['concealed']>): string[] {
  const way = relativePosix(folder, dirname(except));
  return Array.from(way).map((character, index) => {
    const others = `[${NAME_CHARACTERS.replace(character, '')}]`;
    return `Read(${absolutePattern(`${literal(folder)}/${way.slice(0, index)}${others}*`)})`;
  });
}

/** Makes the test for a path that one of `rules` names for `tool`. Only the rules with an absolute path count. */
export function ruleMatcher(rules: string[], tool: 'Read' | 'Edit'): (path: string) => boolean {
  const globs = rules.flatMap((rule) => new RegExp(String.raw`^${tool}\(/(/.*)\)$`, 's').exec(rule)?.[1] ?? []);
  const matches = anyPathGlob(globs);
  return (path) => matches(absolutePattern(path));
}

/** `?` stands in for each character that a rule would not take literally. */
function literal(path: string): string {
  return toPosix(path).replace(/[*[\]()\\]/g, '?');
}

function absolutePattern(path: string): string {
  return `/${toPosix(path).replace(/^([A-Za-z]):/, (_, drive: string) => `/${drive.toLowerCase()}`)}`;
}
