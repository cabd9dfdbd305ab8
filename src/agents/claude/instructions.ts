// --safe-mode keeps Claude Code from loading CLAUDE.md, along with hooks and plugins. So the hub reads those files.
import { existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { asArray, asString } from '../../common/json.js';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { createGit, splitNul } from '../../git/run-git.js';
import type { Cli, Task } from '../agent.js';
import { shellBriefing } from '../briefing.js';
import { expandGlob } from '../expand-glob.js';
import { copyOrOriginal, expandInProject, projectReadCheck, userReadCheck } from '../instruction-files.js';
import { omissionWarnings } from '../instruction-limits.js';
import { createInstructionReader, type InstructionReader, type ReadCheck } from '../instruction-reader.js';
import { checkoutPath, projectOf, readConfig } from '../project.js';
import { anyPathGlob } from '../wildcard.js';
import { configFolder } from './access.js';
import { managedFolder } from './managed-settings.js';

const OWN_NAMES = ['CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];
/** Claude Code reads these only in a project that has none of its own. */
const SHARED_NAMES = ['AGENTS.md'];
const RULES = 'rules/**/*.md';
/** By hand a subfolder's file costs nothing until it is needed, so only this much of them is given up front. */
const MAX_NESTED_CHARACTERS = 32_000;
/** Code in backticks, in which nothing is imported, or else an import, which may end in a fragment. */
const CODE_OR_IMPORT = /(`{1,10})[^]*?\1|(?<!\S)@(?<path>(?:\\ |[^\s`#\\])+)(?:#\S*)?/g;
const CODE_OR_COMMENT = /(`{1,10})[^]*?\1|^ {0,3}<!--[^]*?(?:-->|$(?![^]))/gm;

/** Writes what is added to Claude Code's system prompt, if there is anything. The warnings name what is left out. */
export async function writeInstructions(
  task: Task,
  cli: Cli,
  isDenied: (path: string) => boolean,
): Promise<{ file?: string; warnings: string[] }> {
  const userFolder = configFolder(cli);
  const project = projectOf(task);
  const reader = createInstructionReader(project, { imports: CODE_OR_IMPORT, clean: withoutComments });
  const excluded = excludedGlobs(task, userFolder);
  const isExcluded = anyPathGlob(excluded);
  const managed = join(managedFolder(), 'CLAUDE.md');
  const ofOrganisation = reader.read(managed, userReadCheck(managed));
  const ofUser = [join(userFolder, 'CLAUDE.md'), ...expandGlob(userFolder, RULES)].flatMap((file) => {
    const check = userReadCheck(file);
    return reader.read(file, (path) => (isExcluded(path) ? 'excluded' : isDenied(path) ? 'denied' : check(path)));
  });
  const projectCheck = projectReadCheck(task, isDenied);
  const ofProject = task.skipsProjectInstructions
    ? []
    : await projectSections(task, cli, reader, (path) =>
        isExcluded(checkoutPath(project, path)) ? 'excluded' : projectCheck(path),
      );
  const sections = [...ofOrganisation, ...ofUser, ...ofProject];
  const preface =
    'Follow these instructions of the user and the project. A file that starts with a list of `paths` applies only to the files that match.';
  const text = [...(sections.length > 0 ? [preface] : []), ...sections, ...shellBriefing(task)].join('\n\n');
  const warnings = omissionWarnings(reader.omissions());
  if (text === '') return { warnings };
  const file = join(task.tempDir, 'instructions.md');
  writeFileSync(file, text);
  return { file, warnings };
}

async function projectSections(task: Task, cli: Cli, reader: InstructionReader, check: ReadCheck): Promise<string[]> {
  const project = projectOf(task);
  const userFolder = realPath(configFolder(cli));
  const folders = ancestors(project.directory).reverse();
  const inFolder = (folder: string, names: string[]): string[] =>
    names
      .map((name) => copyOrOriginal(project, join(folder, name)))
      .filter((file) => realPath(dirname(file)) !== userFolder);
  const hasOwn = folders.some((folder) => inFolder(folder, OWN_NAMES).some((file) => existsSync(file)));
  const names = hasOwn ? OWN_NAMES : SHARED_NAMES;
  const atStart = folders
    .flatMap((folder) => [...inFolder(folder, names), ...expandInProject(project, join(folder, '.claude'), RULES)])
    .flatMap((file) => reader.read(file, check));

  let room = MAX_NESTED_CHARACTERS;
  const nested = (await nestedFiles(project.directory, cli, [...new Set([...OWN_NAMES, ...names])]))
    .map((file) => copyOrOriginal(project, file))
    .flatMap((file) =>
      reader.read(file, check).map((section) => {
        const folder = basename(dirname(file)) === '.claude' ? dirname(dirname(file)) : dirname(file);
        if (section.length > room) return `Before you work in ${folder}, read the instructions in ${file}.`;
        room -= section.length;
        return `The next file applies only to work in ${folder}.\n${section}`;
      }),
    );
  return [...atStart, ...nested];
}

/** The tracked files of these names in the subfolders of `directory`. Git knows them without a walk of the tree. */
async function nestedFiles(directory: string, cli: Cli, names: string[]): Promise<string[]> {
  const { root } = locateRepository(directory) ?? {};
  if (root === undefined) return names.flatMap((name) => expandGlob(directory, `*/**/${name}`));
  const git = createGit(root, { env: cli.env, signal: cli.signal });
  try {
    const { stdout } = await git(['ls-files', '-z', '--', ...names.map((name) => `:(glob)*/**/${name}`)]);
    return splitNul(stdout)
      .map((name) => join(root, name))
      .filter((file) => isInside(directory, file));
  } catch {
    // A run needs neither git nor a sound repository.
    cli.signal?.throwIfAborted();
    return [];
  }
}

function excludedGlobs(task: Task, userFolder: string): string[] {
  const ofProject = projectOf(task).folders.flatMap((folder) =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name)),
  );
  return [join(userFolder, 'settings.json'), ...(task.skipsProjectInstructions ? [] : ofProject)]
    .flatMap((file) => asArray(readConfig(file).claudeMdExcludes))
    .flatMap((glob) => asString(glob) ?? []);
}

/** Claude Code takes an HTML comment for a note to the file's maintainers. */
function withoutComments(text: string): string {
  return text.replace(CODE_OR_COMMENT, (whole, ticks?: string) => (ticks ? whole : ''));
}
