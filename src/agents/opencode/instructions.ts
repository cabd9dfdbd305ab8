import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { asArray, asString, type JsonObject } from '../../common/json.js';
import { ancestors, expandHome, isInside } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { locateRepository } from '../../git/locate.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { shellBriefing } from '../briefing.js';
import { expandGlob } from '../expand-glob.js';
import { copyOrOriginal, expandInProject, projectReadCheck, userReadCheck } from '../instruction-files.js';
import { MAX_PATTERNS, omissionWarnings, type OmissionReason } from '../instruction-limits.js';
import { createInstructionReader } from '../instruction-reader.js';
import { projectOf } from '../project.js';
import { openCodeFolders } from './folders.js';
import { expandVariables } from './references.js';
import { deniedReadTest, type TaskConfig } from './task-config.js';

const WEB_ADDRESS = /^https?:\/\//;

/** The names of a folder's instructions, of which OpenCode takes the first that it finds. */
export function instructionNames(env: Env): string[] {
  const switches = [env.OPENCODE_DISABLE_CLAUDE_CODE, env.OPENCODE_DISABLE_CLAUDE_CODE_PROMPT];
  const withoutClaude = switches.some((value) => /^(?:1|true|yes|on)$/i.test(value ?? ''));
  return ['AGENTS.md', ...(withoutClaude ? [] : ['CLAUDE.md']), 'CONTEXT.md'];
}

/** The instructions in the user's config that OpenCode fetches itself. The hub reads the files among them. */
export function webInstructions(values: JsonObject): string[] {
  return entriesOf(values).filter((entry) => WEB_ADDRESS.test(entry));
}

/** OpenCode starts outside the project, so it is told where that is, and given the instructions that it has by hand. */
export function writeInstructions(task: Task, taskConfig: TaskConfig): { file: string; warnings: string[] } {
  const { cli, user, project, userRules } = taskConfig;
  const reader = createInstructionReader(projectOf(task));
  const omittedEntries = new Map<string, OmissionReason>();
  const ofUser = user.sources
    .flatMap(({ values }) => entriesOf(values))
    .filter((entry) => !WEB_ADDRESS.test(entry))
    .map((pattern) => expandHome(expandVariables(pattern, cli.env)));
  const userFiles = [
    ...globalFile(cli.env),
    ...expandEntries(ofUser.filter(isAbsolute), omittedEntries, (pattern, onLimit) =>
      expandGlob('/', pattern, onLimit),
    ),
  ];
  const entries = [
    ...ofUser.filter((pattern) => !isAbsolute(pattern)),
    ...project.flatMap(({ values }) => entriesOf(values)).map(expandHome),
  ];
  const ofProject = task.skipsProjectInstructions ? [] : projectFiles(task, cli.env, entries, omittedEntries);
  const check = projectReadCheck(task, deniedReadTest(task, userRules));
  const sections = [
    `The project's directory is ${task.cwd}. Work there, whatever working directory is named above; relative paths start there.`,
    ...shellBriefing(task),
    ...userFiles.flatMap((file) => reader.read(file, userReadCheck(file))),
    ...ofProject.flatMap((file) => reader.read(file, check)),
  ];
  const file = join(task.tempDir, 'instructions.md');
  writeFileSync(file, sections.join('\n\n'));
  const omissions = [...reader.omissions(), ...Array.from(omittedEntries, ([name, reason]) => ({ name, reason }))];
  return { file, warnings: omissionWarnings(omissions) };
}

function globalFile(env: Env): string[] {
  const own = join(env.OPENCODE_CONFIG_DIR || openCodeFolders(env).config, 'AGENTS.md');
  const fallsBack = !existsSync(own) && instructionNames(env).includes('CLAUDE.md');
  return [fallsBack ? join(homedir(), '.claude', 'CLAUDE.md') : own];
}

function projectFiles(task: Task, env: Env, entries: string[], omitted: Map<string, OmissionReason>): string[] {
  const project = projectOf(task);
  const { directory, root } = project;
  // Outside a repository, OpenCode searches all the way up.
  const folders = locateRepository(directory) ? project.folders : ancestors(directory).reverse();
  const named = instructionNames(env)
    .map((name) => folders.map((folder) => copyOrOriginal(project, join(folder, name))))
    .find((files) => files.some((file) => existsSync(file)));
  const searched = folders.filter((folder) => isInside(root, folder) || isInsideAny(task.roots, folder));
  const matched = expandEntries(entries, omitted, (pattern, onLimit) =>
    searched.flatMap((folder) => expandInProject(project, folder, pattern, onLimit)),
  );
  return [...(named ?? []), ...matched];
}

/** The files that entries of `instructions` name. An entry that the hub does not expand in full is added to `omitted`. */
function expandEntries(
  entries: string[],
  omitted: Map<string, OmissionReason>,
  expand: (pattern: string, onLimit: () => void) => string[],
): string[] {
  const patterns = entries.filter((entry) => !WEB_ADDRESS.test(entry));
  for (const entry of entries) if (WEB_ADDRESS.test(entry)) omitted.set(entry, 'web_address');
  for (const pattern of patterns) if (/\{[^{},]*,/.test(pattern)) omitted.set(pattern, 'braces');
  for (const pattern of patterns.slice(MAX_PATTERNS)) omitted.set(pattern, 'pattern_count');
  return patterns
    .slice(0, MAX_PATTERNS)
    .flatMap((pattern) => expand(pattern, () => omitted.set(pattern, 'search_size')));
}

function entriesOf({ instructions }: JsonObject): string[] {
  return asArray(instructions).flatMap((entry) => asString(entry) ?? []);
}
