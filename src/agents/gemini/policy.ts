import { stringify } from 'smol-toml';
import { asString } from '../../common/json.js';
import { EDITING_TOOLS, SHELL_TOOL } from '../../parsers/gemini.js';
import type { Task } from '../agent.js';
import { projectOf } from '../project.js';
import { appliesTo, toolLists, type Rule } from './rules.js';
import type { Settings } from './settings.js';

const TOP_PRIORITY = 999;
/** Gemini CLI gives the lists in its settings priorities up to 400, in the same tier. */
const LOWEST_PRIORITY = 401;
const USER_FIELDS = ['argsPattern', 'commandPrefix', 'commandRegex', 'denyMessage'];
/** The sandbox confines each command, so Gemini CLI need not turn down those that it finds hard to judge. */
const ANY_SYNTAX = { allowRedirection: true, allowCommandSubstitution: true };

/** The calls by which Gemini CLI's own tools could start a program or write outside the project. */
const GUARDS: Rule[] = [
  {
    // Without ripgrep the pattern goes to `git grep` as a bare argument, and `-O` there starts any program.
    toolName: ['grep_search'],
    argsPattern: '"pattern":"-',
    decision: 'deny',
    denyMessage: 'Write a leading dash in a pattern as [-].',
  },
  {
    // Gemini CLI's check of a path decodes a percent escape once more than the write does, so the two can mean
    // different folders.
    toolName: EDITING_TOOLS,
    argsPattern: String.raw`\x00"file_path":"[^\x00]*%[0-9A-Fa-f]{2}`,
    decision: 'deny',
    denyMessage: 'A path may not hold a percent escape.',
  },
];

/** The policy of a run, as TOML: the hub's guards, the user's own rules, `tools`, and nothing else. */
export function runPolicy(task: Task, settings: Settings, ofUser: Rule[], tools: string[]): string {
  const rules = [
    ...GUARDS,
    ...ofUser.flatMap((rule) => withWorktreeRule(task, limitedTo(tools, rule))),
    { toolName: tools.filter((tool) => tool !== SHELL_TOOL), decision: 'allow' },
    ...(tools.includes(SHELL_TOOL) ? shellRules(settings) : []),
    { toolName: ['*'], decision: 'deny' },
  ].filter(({ toolName }) => toolName.length > 0);
  // Rules that share a priority are tried in their order, so a very long list still ends above the lowest.
  const priorityAt = (index: number): number => Math.max(TOP_PRIORITY - index, LOWEST_PRIORITY);
  return stringify({
    rule: rules.map(({ toolName, ...rule }, index) => ({
      ...rule,
      // A rule for commands must name its tool alone, and not in a list.
      toolName: toolName.length === 1 ? toolName[0] : toolName,
      priority: priorityAt(index),
    })),
  });
}

/** A user's rule, narrowed to `tools`. One that allows is kept, since it may be an exception to a later denial. */
function limitedTo(tools: string[], rule: Rule): Rule {
  const isAllowed = rule.decision === 'allow';
  return {
    ...Object.fromEntries(USER_FIELDS.flatMap((name) => (name in rule ? [[name, rule[name]]] : []))),
    ...(isAllowed && ANY_SYNTAX),
    toolName: tools.filter((tool) => appliesTo(rule, tool)),
    decision: isAllowed ? 'allow' : 'deny',
  };
}

/** A rule that names a path of the checkout holds for that path in the worktree too. */
function withWorktreeRule(task: Task, rule: Rule): Rule[] {
  const { root, workRoot } = projectOf(task);
  const escape = (path: string): string => path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  const pattern = asString(rule.argsPattern);
  const spelling = [escape(root), root].find((each) => pattern?.includes(each));
  if (root === workRoot || spelling === undefined) return [rule];
  return [rule, { ...rule, argsPattern: pattern?.split(spelling).join(escape(workRoot)) }];
}

/** Any command, unless a `tools.core` lists the ones that may run. */
function shellRules(settings: Settings): Rule[] {
  const allow = { toolName: [SHELL_TOOL], decision: 'allow', ...ANY_SYNTAX };
  const [first, ...others] = toolLists(settings)
    .map((list) => list.filter(({ tool }) => tool === SHELL_TOOL).map(({ command }) => command))
    .filter((commands) => !commands.includes(undefined));
  // Under a rule with no pattern, Gemini CLI asks before `git` and `rm`, and nobody can answer.
  if (!first) return [{ ...allow, argsPattern: '"command":' }];
  const common = first.filter((command) => others.every((list) => list.includes(command)));
  return common.map((commandPrefix) => ({ ...allow, commandPrefix }));
}
