import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { binSetting, type Agent } from '../../agents/agent.js';
import { expandHome } from '../../common/paths.js';
import { pathMistake } from '../../config/path-setting.js';

export function rootWarning(root: string): string[] {
  const fault = faultOfPath(root);
  return fault ? [`The root ${JSON.stringify(root)} ${fault}, so it allows nothing${mistakeNote(root)}.`] : [];
}

/** A bare name is looked for on PATH. */
export function programWarning(agent: Agent): string[] {
  const { program = '', title } = agent;
  const fault = /[\\/]/.test(program) && faultOfPath(program);
  return fault
    ? [`${binSetting(agent)}=${JSON.stringify(program)} ${fault}, so ${title} cannot run${mistakeNote(program)}.`]
    : [];
}

/** A path that is merely missing is left to `doctor`. */
function faultOfPath(typed: string): string | undefined {
  const path = expandHome(typed);
  if (!isAbsolute(path)) return 'is not absolute';
  return pathMistake(typed) && !existsSync(path) ? 'does not exist' : undefined;
}

function mistakeNote(path: string): string {
  const mistake = pathMistake(path);
  return mistake ? `: ${mistake}` : '';
}
