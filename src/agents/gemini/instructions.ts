// Gemini CLI reads no GEMINI.md in a folder that it does not trust, and in one that it trusts it also loads `.env`,
// skills and agents. So the hub reads those files, and hands them over as the user's own instructions.
import { statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { readText } from '../../common/files.js';
import { isInside, realPath, toPosix } from '../../common/paths.js';
import { holdsSecrets } from '../../common/secret-files.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { projectOf } from '../project.js';
import { userProjectFolder } from './home.js';
import { textsAt, type Settings, type SettingsFile } from './settings.js';

const DEFAULT_NAME = 'GEMINI.md';
const MAX_FILE_BYTES = 256 * 1024;
const MAX_FILES = 100;
const MAX_DEPTH = 5;
/** Code in backticks, in which nothing is imported, or else an import. */
const CODE_OR_IMPORT = /(`+)[^]*?\1|(?<![^ \t\r\n])@([./A-Za-z][^ \t\r\n`]*)/g;

interface Sources {
  settings: Settings;
  userFolder: string;
  /** What the hub itself has to tell the model. */
  briefing: string[];
  isDenied: (path: string) => boolean;
}

/** The instructions that Gemini CLI has by hand, under the name by which a run looks for them. */
export function gatherInstructions(task: Task, sources: Sources): { name: string; text: string } {
  const { settings, userFolder, briefing } = sources;
  const { defaults, user, project, system } = settings;
  const memory = userProjectFolder(userFolder, projectOf(task).directory);
  const ofUser = [
    ...fileNames([defaults, user, system]).map((name) => join(userFolder, name)),
    ...(memory === undefined ? [] : [join(memory, 'memory', 'MEMORY.md')]),
  ];
  const seen = new Set<string>();
  // The user's own files may be links to anywhere, and import what lies beside them.
  const own = ofUser.flatMap((file) => {
    const folders = [dirname(file), dirname(realPath(file) ?? file)].flatMap((folder) => realPath(folder) ?? []);
    return section(file, (path) => isInsideAny(folders, path), seen);
  });
  const names = fileNames([defaults, user, ...project, system]);
  const ofProject = task.skipsProjectInstructions ? [] : projectSections(task, names, sources, seen);
  const text = [...own, ...ofProject, ...briefing].join('\n\n');
  return { name: basename(textsAt(system, 'context.fileName')[0] ?? DEFAULT_NAME), text: withoutImports(text) };
}

function projectSections(task: Task, names: string[], { isDenied }: Sources, seen: Set<string>): string[] {
  const { root, workRoot, folders } = projectOf(task);
  const mayRead = (path: string): boolean => {
    if (holdsSecrets(toPosix(path)) || /\/\.git\//i.test(toPosix(path))) return false;
    if (!isInside(workRoot, path)) return isInsideAny(task.roots, path) && !isDenied(path);
    const name = relative(workRoot, path);
    const isAllowed = isInsideAny([...task.roots, task.cwd], path) || isInsideAny(task.roots, join(root, name));
    return isAllowed && !isDenied(join(root, name));
  };
  const files = folders.flatMap((folder) => names.map((name) => join(workRoot, relative(root, folder), name)));
  return [
    ...files.flatMap((file) => section(file, mayRead, seen)),
    `A subfolder may have instructions of its own in ${names.join(' or ')}. Read them before you work there.`,
  ];
}

function fileNames(sources: SettingsFile[]): string[] {
  const named = sources.map((source) => textsAt(source, 'context.fileName')).findLast((names) => names.length > 0);
  return [...new Set([...(named ?? []), DEFAULT_NAME])];
}

function section(file: string, mayRead: (realPath: string) => boolean, seen: Set<string>): string[] {
  const read = (path: string, depth: number): string | undefined => {
    const real = realPath(path);
    if (real === undefined || seen.has(real) || seen.size >= MAX_FILES || !mayRead(real)) return undefined;
    const stats = statSync(real);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    seen.add(real);
    return readText(real)?.replace(CODE_OR_IMPORT, (whole, _ticks, imported?: string) =>
      imported === undefined || depth >= MAX_DEPTH
        ? whole
        : (read(resolve(dirname(path), imported), depth + 1) ?? whole),
    );
  };
  const text = read(file, 0)?.trim();
  return text ? [`--- Instructions from ${file} ---\n${text}`] : [];
}

/** Gemini CLI would look for what is left beside the file that it is given, where the run's login lies. */
function withoutImports(text: string): string {
  return text.replace(CODE_OR_IMPORT, (whole, _ticks, imported?: string) => (imported ? `\\${whole}` : whole));
}
