import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { readConfigText } from '../project.js';
import type { CodexSettings } from './settings.js';

const RESTRICTING_DECISION = /["'](?:forbidden|prompt|deny)["']/;

export interface ExecRules {
  /** The user's and the project's files that forbid a command, and that `--ignore-rules` would drop. */
  restricting: string[];
  /** The system's folder has rules, which Codex loads whatever its flags say. */
  hasSystemRules: boolean;
  /** A file that Codex will load, and that may put a host on its network proxy's list. */
  networkRuleFile?: string;
}

export function findExecRules({ folders, runFolders }: CodexSettings): ExecRules {
  const isDroppable = ({ type }: { type: string }): boolean => type === 'user' || type === 'project';
  const restricting = folders
    .filter(isDroppable)
    .flatMap(({ path }) => ruleFiles(path))
    .filter(({ text }) => RESTRICTING_DECISION.test(text));

  const loaded = new Set(runFolders.flatMap(ruleFiles).map(({ text }) => text));
  const lost = restricting.find(({ text }) => !loaded.has(text));
  if (lost) {
    throw new HubError(
      'sandbox_unavailable',
      `Codex would not load the rules of ${lost.file} in this run.`,
      "Keep git from ignoring that file and start a new worktree, or write in place. For a review, move the instructions in the project's Codex config to AGENTS.md.",
    );
  }
  const fixed = folders.filter((folder) => !isDroppable(folder)).map(({ path }) => path);
  const willLoad = (restricting.length > 0 ? runFolders : fixed).flatMap(ruleFiles);
  return {
    networkRuleFile: willLoad.find(({ text }) => text.includes('network_rule'))?.file,
    restricting: restricting.map(({ file }) => file),
    hasSystemRules: folders.some((folder) => !isDroppable(folder) && ruleFiles(folder.path).length > 0),
  };
}

export function ruleFiles(folder: string): { file: string; text: string }[] {
  return listDirectory(join(folder, 'rules'))
    .filter((name) => name.endsWith('.rules'))
    .map((name) => join(folder, 'rules', name))
    .map((file) => ({ file, text: readConfigText(file) ?? '' }));
}
