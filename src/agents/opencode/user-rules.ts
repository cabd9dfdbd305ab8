import { homedir } from 'node:os';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import { matchesWildcard } from '../wildcard.js';

/** One of OpenCode's permission rules. In a list, the last that matches decides. */
export interface Rule {
  permission: string;
  pattern: string;
  action: string;
}

const EDITING_TOOLS = ['write', 'patch', 'apply_patch', 'multiedit'];

/** The rules of one source of config, followed by those that it gives the agent in use. */
export function rulesOf(values: JsonObject, agent: string): Rule[] {
  return [values, asObject(values.agent)[agent], asObject(values.mode)[agent]].map(asObject).flatMap((holder) => {
    const switches = Object.entries(asObject(holder.tools)).map(([tool, isOn]) => ({
      permission: EDITING_TOOLS.includes(tool) ? 'edit' : tool,
      pattern: '*',
      action: isOn === false ? 'deny' : 'allow',
    }));
    const rules = entriesOf(holder.permission).flatMap(([permission, patterns]) =>
      entriesOf(patterns).map(([pattern, action]) => ({
        permission,
        pattern: pattern.replace(/^(?:~|\$HOME)(?=$|[\\/])/, () => homedir()),
        action: asString(action) ?? 'deny',
      })),
    );
    return [...switches, ...rules];
  });
}

/** The rules for one permission, from its last catch-all on. */
export function rulesFor(rules: Rule[], permission: string): Rule[] {
  const own = rules.filter((rule) => matchesWildcard(rule.permission, permission));
  return own.slice(
    Math.max(
      own.findLastIndex(({ pattern }) => pattern === '*'),
      0,
    ),
  );
}

/** The run's mode answers a blanket "ask". Nobody is there to answer one that singles something out. */
export function restricts({ action, pattern }: Rule): boolean {
  return action === 'deny' || (action === 'ask' && pattern !== '*');
}

/** Whether any list denies the thing that goes by these names. */
export function isDenied(lists: Rule[][], permission: string, names: string[]): boolean {
  return lists.some((rules) => {
    const deciding = rulesFor(rules, permission).findLast(({ pattern }) =>
      names.some((name) => matchesWildcard(pattern.replaceAll('\\', '/'), name)),
    );
    return deciding !== undefined && restricts(deciding);
  });
}

function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === 'string' ? [['*', value]] : Object.entries(asObject(value));
}
