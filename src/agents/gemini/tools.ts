import { asString, type JsonObject } from '../../common/json.js';
import { EDITING_TOOLS, SHELL_TOOL } from '../../parsers/gemini.js';
import type { Task } from '../agent.js';
import { mayHaveShell } from '../shell.js';
import { appliesTo, deniesTool, toolLists, type Rule } from './rules.js';
import type { Settings } from './settings.js';

const READ_TOOLS = ['read_file', 'list_directory', 'glob', 'grep_search'];

/** The settings and policies that narrow a run. */
export interface Restrictions {
  settings: Settings;
  ofUser: Rule[];
  ofOrganisation: Rule[];
}

/** Whether the user's, the project's or the organisation's config rules `tool` out. */
export function isRuledOut({ settings, ofUser, ofOrganisation }: Restrictions, tool: string): boolean {
  const isUnlisted = toolLists(settings).some((list) => !list.some((entry) => entry.tool === tool));
  return isUnlisted || deniesTool(ofOrganisation, tool) || deniesTool(ofUser, tool);
}

/** Whether a rule of the organisation may let a call of `tool` pass before the hub's rules are tried. */
export function isAllowedByOrganisation({ ofOrganisation }: Restrictions, tool: string): boolean {
  return ofOrganisation.some((rule) => rule.decision === 'allow' && appliesTo(rule, tool));
}

/** The tools of the run's mode that the config leaves it. */
export function chooseTools(task: Task, restrictions: Restrictions): { tools: string[]; warnings: string[] } {
  const ofMode = [...READ_TOOLS, ...(task.write ? EDITING_TOOLS : []), ...(mayHaveShell(task) ? [SHELL_TOOL] : [])];
  const tools = ofMode.filter((tool) => !isRuledOut(restrictions, tool));
  if (!tools.includes('grep_search') || !isAllowedByOrganisation(restrictions, 'grep_search'))
    return { tools, warnings: [] };
  return {
    tools: tools.filter((tool) => tool !== 'grep_search'),
    warnings: [
      "Gemini CLI had no grep_search: your organisation's policy allows it outright, and it can start a program unless the hub's rules check it.",
    ],
  };
}

/** Gemini CLI does not list its tools, so only a call that succeeds shows that it has a tool which the hub did not give it. */
export function watchTools(tools: string[]): (event: JsonObject) => string | undefined {
  const unexpected = new Map<unknown, string>();
  return (event) => {
    const called = event.type === 'tool_use' ? asString(event.tool_name) : undefined;
    if (called !== undefined && !tools.includes(called)) unexpected.set(event.tool_id, called);
    const tool = event.type === 'tool_result' && event.status === 'success' && unexpected.get(event.tool_id);
    return tool ? `Gemini CLI ran ${tool}, which the hub did not give it.` : undefined;
  };
}
