import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import { asArray, asString, type JsonObject } from '../../common/json.js';
import { ancestors, expandHome, isInside } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { locateRepository } from '../../git/locate.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { shellBriefing } from '../briefing.js';
import { copyOrOriginal, expandGlob, projectReadTest, userReadTest } from '../instruction-files.js';
import { createInstructionReader } from '../instruction-reader.js';
import { projectOf, workPath } from '../project.js';
import { openCodeFolders } from './folders.js';
import { expandVariables } from './references.js';
import { deniedReadTest, type TaskConfig } from './task-config.js';
import type { ConfigSource } from './user-config.js';

const MAX_PATTERNS = 100;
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
export function writeInstructions(task: Task, { cli: { env }, user, project, userRules }: TaskConfig): string {
  const read = createInstructionReader();
  const patternsOf = (configs: ConfigSource[]): string[] =>
    configs.flatMap(({ values }) => entriesOf(values)).filter((entry) => !WEB_ADDRESS.test(entry));
  const ofUser = patternsOf(user.sources).map((pattern) => expandHome(expandVariables(pattern, env)));
  const userFiles = [...globalFile(env), ...ofUser.filter(isAbsolute).flatMap((pattern) => expandGlob('/', pattern))];
  const patterns = [...ofUser.filter((pattern) => !isAbsolute(pattern)), ...patternsOf(project).map(expandHome)];
  const mayRead = projectReadTest(task, deniedReadTest(task, userRules));
  const sections = [
    `The project's directory is ${task.cwd}. Work there, whatever working directory is named above; relative paths start there.`,
    ...shellBriefing(task),
    ...userFiles.flatMap((file) => read(file, userReadTest(file))),
    ...(task.skipsProjectInstructions ? [] : projectFiles(task, env, patterns)).flatMap((file) => read(file, mayRead)),
  ];
  const file = join(task.tempDir, 'instructions.md');
  writeFileSync(file, sections.join('\n\n'));
  return file;
}

function globalFile(env: Env): string[] {
  const own = join(env.OPENCODE_CONFIG_DIR || openCodeFolders(env).config, 'AGENTS.md');
  const fallsBack = !existsSync(own) && instructionNames(env).includes('CLAUDE.md');
  return [fallsBack ? join(homedir(), '.claude', 'CLAUDE.md') : own];
}

function projectFiles(task: Task, env: Env, patterns: string[]): string[] {
  const project = projectOf(task);
  const { directory, root } = project;
  // Outside a repository, OpenCode searches all the way up.
  const folders = locateRepository(directory) ? project.folders : ancestors(directory).reverse();
  const named = instructionNames(env)
    .map((name) => folders.map((folder) => copyOrOriginal(project, join(folder, name))))
    .find((files) => files.some((file) => existsSync(file)));
  const searched = folders.filter((folder) => isInside(root, folder) || isInsideAny(task.roots, folder));
  const matched = patterns
    .slice(0, MAX_PATTERNS)
    .flatMap((pattern) => searched.flatMap((folder) => expandGlob(workPath(project, folder), pattern)));
  return [...(named ?? []), ...matched];
}

function entriesOf({ instructions }: JsonObject): string[] {
  return asArray(instructions).flatMap((entry) => asString(entry) ?? []);
}
