import { isInside } from '../../src/common/paths.js';

// Evaluates the part of Apple's profile language that the hub writes, so that its rules can be tested on Linux too.
// It throws on anything else.

type Expression = string | Expression[];

/** What an operation is aimed at: a path, or what the other filters ask about. */
export interface Target {
  path?: string;
  extension?: string;
  target?: string;
  'fcntl-command'?: string;
}

/** Makes the test of whether the `sandbox-exec` command line `prefix` allows an operation. The last matching rule wins. */
export function evaluate(prefix: string[]) {
  const definitions = prefix.filter((_, index) => prefix[index - 1] === '-D');
  const parameters = new Map(definitions.map((text) => [text.split('=')[0], text.slice(text.indexOf('=') + 1)]));
  const [version, ...rules] = parse(prefix[prefix.indexOf('-p') + 1]);
  if (String(version) !== 'version,1') throw new Error('The profile does not begin with its version.');

  function textOf(expression: Expression): string {
    if (typeof expression === 'string') return expression.replace(/^#?"(.*)"$/, '$1');
    const value = expression[0] === 'param' ? parameters.get(textOf(expression[1])) : undefined;
    if (value === undefined) throw new Error(`Not a defined parameter: ${expression}`);
    return value;
  }

  function matches([filter, ...operands]: Expression[], target: Target): boolean {
    const { path } = target;
    if (filter === 'require-all') return operands.every((operand) => matches(operand as Expression[], target));
    const values = operands.map(textOf);
    if (filter === 'literal') return values[0] === path;
    if (filter === 'subpath') return path !== undefined && isInside(values[0], path);
    if (filter === 'regex') return path !== undefined && new RegExp(values[0]).test(path);
    if (filter === 'extension' || filter === 'target' || filter === 'fcntl-command')
      return values.includes(target[filter]);
    throw new Error(`Unknown filter ${filter}`);
  }

  return (operation: string, target: Target = {}): boolean => {
    const covers = (name) => name === 'default' || name === operation || operation.startsWith(name.split('*')[0] + '-');
    const applying = (rules as Expression[][]).filter(([action, ...rest]) => {
      if (action !== 'allow' && action !== 'deny') throw new Error(`Unknown action ${action}`);
      const hits = rest.filter((part) => typeof part !== 'string').map((filter) => matches(filter, target));
      return (
        rest.some((part) => typeof part === 'string' && covers(part)) && (hits.length === 0 || hits.includes(true))
      );
    });
    return applying.at(-1)?.[0] === 'allow';
  };
}

function parse(profile: string): Expression[] {
  const open: Expression[][] = [[]];
  for (const [token] of profile.matchAll(/#?"[^"]*"|[()]|[^\s()]+/g)) {
    if (token === '(') open.push([]);
    else if (token === ')') open.at(-2).push(open.pop());
    else open.at(-1).push(token);
  }
  if (open.length > 1) throw new Error('A parenthesis is not closed.');
  return open[0];
}
