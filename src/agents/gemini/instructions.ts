// Gemini CLI reads no GEMINI.md in a folder that it does not trust, and in one that it trusts it also loads `.env`,
// skills and agents. So the hub reads those files, and hands them over as the user's own instructions.
import { basename, join } from 'node:path';
import type { Task } from '../agent.js';
import { copyOrOriginal, projectReadCheck, userReadCheck } from '../instruction-files.js';
import { omissionWarnings } from '../instruction-limits.js';
import { createInstructionReader, type InstructionReader } from '../instruction-reader.js';
import { projectOf } from '../project.js';
import { userProjectFolder } from './home.js';
import { textsAt, type Settings, type SettingsFile } from './settings.js';

const DEFAULT_NAME = 'GEMINI.md';
/** Code in backticks, in which nothing is imported, or else an import. */
const CODE_OR_IMPORT = /(`{1,10})[^]*?\1|(?<![^ \t\r\n])@(?<path>[./A-Za-z][^ \t\r\n`]*)/g;

interface Sources {
  settings: Settings;
  userFolder: string;
  /** What the hub itself has to tell the model. */
  briefing: string[];
  isDenied: (path: string) => boolean;
}

export interface Instructions {
  /** The name of the file in which a run looks for them. */
  name: string;
  text: string;
  /** What was left out. */
  warnings: string[];
}

/** The instructions that Gemini CLI has by hand. */
export function gatherInstructions(task: Task, sources: Sources): Instructions {
  const { settings, userFolder, briefing } = sources;
  const { defaults, user, project, system } = settings;
  const memory = userProjectFolder(userFolder, projectOf(task).directory);
  const ofUser = [
    ...fileNames([defaults, user, system]).map((name) => join(userFolder, name)),
    ...(memory === undefined ? [] : [join(memory, 'memory', 'MEMORY.md')]),
  ];
  const reader = createInstructionReader(projectOf(task), { imports: CODE_OR_IMPORT });
  const own = ofUser.flatMap((file) => reader.read(file, userReadCheck(file)));
  const names = fileNames([defaults, user, ...project, system]);
  const ofProject = task.skipsProjectInstructions ? [] : projectSections(task, names, sources, reader);
  const text = [...own, ...ofProject, ...briefing].join('\n\n');
  return {
    name: basename(textsAt(system, 'context.fileName')[0] ?? DEFAULT_NAME),
    text: withoutImports(text),
    warnings: omissionWarnings(reader.omissions()),
  };
}

function projectSections(task: Task, names: string[], { isDenied }: Sources, reader: InstructionReader): string[] {
  const project = projectOf(task);
  const check = projectReadCheck(task, isDenied);
  const files = project.folders.flatMap((folder) => names.map((name) => copyOrOriginal(project, join(folder, name))));
  return [
    ...files.flatMap((file) => reader.read(file, check)),
    `A subfolder may have instructions of its own in ${names.join(' or ')}. Read them before you work there.`,
  ];
}

function fileNames(sources: SettingsFile[]): string[] {
  const named = sources.map((source) => textsAt(source, 'context.fileName')).findLast((names) => names.length > 0);
  return [...new Set([...(named ?? []), DEFAULT_NAME])];
}

/** Escapes each import that is left. Gemini CLI would resolve it in the run's home folder, which holds the login. */
function withoutImports(text: string): string {
  return text.replace(CODE_OR_IMPORT, (whole, _ticks, imported?: string) => (imported ? `\\${whole}` : whole));
}
