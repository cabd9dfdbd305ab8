import { sep } from 'node:path';
import type { CommandActivity, ToolActivity } from '../../src/parsers/events.js';
import type { RunResult } from '../../src/tools/results/to-result.js';
import { FILES } from './scenario.js';

/** The commands and tool calls of a run, and those of the scenario's files that they name. */
export function activityOf(result: RunResult): { commands: number; files: string[] } {
  const { commands = [], tools = [] } = result as { commands?: CommandActivity[]; tools?: ToolActivity[] };
  const calls = [...commands.map(({ command }) => command), ...tools.map(({ target = '' }) => target)];
  return { commands: calls.length, files: FILES.filter((file) => calls.some((call) => call.includes(file))) };
}

export function withRelativePaths(text: string, workspace: string): string {
  return text.replaceAll(workspace + sep, '').replaceAll(workspace, '.');
}
