import { join } from 'node:path';
import { plural } from '../../src/common/text.js';
import type { Script, ModelRequest } from '../../src/selftest/script.js';
import { FILES, type DemoAgent } from './scenario.js';

interface Rule {
  pattern: RegExp;
  title: string;
  advice: string;
  /** The two scripts overlap only in part, so that the columns have something to compare. */
  agents: DemoAgent[];
}

const RULES: Rule[] = [
  {
    pattern: /ORDER BY \$\{\w+\}/,
    title: 'SQL injection',
    advice: 'Client text becomes part of the query. Accept only the known column names.',
    agents: ['codex', 'opencode'],
  },
  {
    pattern: /\.\.\.request\.body/,
    title: 'The client can set any field',
    advice: 'A body with "total": 0 overrides the price. Copy only the expected fields.',
    agents: ['codex', 'opencode'],
  },
  {
    pattern: /if \(\w+ > \d+\)/,
    title: 'No lower bound',
    advice: '-5, 0.5 and "many" all pass. Require a whole number of at least 1.',
    agents: ['codex'],
  },
  {
    pattern: /(?<=if \()!\w+\.includes\('@'\)/,
    title: 'No type check',
    advice: 'A missing value throws, and ["@"] passes. Check for a string first.',
    agents: ['codex'],
  },
  {
    pattern: /new RegExp\(\w[^)]*\)/,
    title: 'The client chooses a regular expression',
    advice: 'A lone "(" throws, and a nested repeat can block the process. Match plain text.',
    agents: ['opencode'],
  },
  {
    pattern: /Number\(request\.query\.[^)]*\)/,
    title: 'Unbounded number',
    advice: '1e9 and NaN reach the database. Require a whole number within the limit.',
    agents: ['opencode'],
  },
];

/** Has the agent read each file, then reports the rules that match what came back. It never opens a file itself. */
export function scriptedReview(agent: DemoAgent, workspace: string): Script {
  const rules = RULES.filter(({ agents }) => agents.includes(agent));
  return [...FILES.map((file) => ({ read: join(workspace, file) })), (turn) => ({ text: review(rules, turn) })];
}

function review(rules: Rule[], { toolResults }: ModelRequest): string {
  const files = FILES.map((name, index) => {
    const lines = sourceLines(toolResults[index] ?? '');
    if (lines.length === 0) throw new Error(`The agent could not read ${name}: ${toolResults[index] ?? ''}`);
    return { name, lines };
  });
  const findings = rules.flatMap(({ pattern, title, advice }) =>
    files.flatMap(({ name, lines }) =>
      lines.flatMap((line, index) => {
        const [quote] = pattern.exec(line) ?? [];
        return quote ? `**${title}** (${name}:${index + 1}): \`${quote}\`. ${advice}` : [];
      }),
    ),
  );
  const list = findings.map((finding, index) => `${index + 1}. ${finding}`);
  return [`Found ${plural(findings.length, 'flaw')} in ${plural(files.length, 'file')}.`, ...list].join('\n\n');
}

/** Codex returns a command's output under a header. OpenCode numbers each line. */
function sourceLines(toolResult: string): string[] {
  const [, output] = /exited with code 0\n.*?^Output:\n(.*)/ms.exec(toolResult) ?? [];
  return output?.split('\n') ?? toolResult.match(/(?<=^\d+: ).*/gm) ?? [];
}
