import { plural } from '../../common/text.js';
import { LAYERS } from '../../selftest/layers.js';
import type { Proof } from '../../selftest/prove.js';
import type { AttemptResult } from '../../selftest/trial.js';
import { table } from '../columns.js';
import { paint, plain, terminalWidth } from '../output.js';
import type { Check } from './check.js';

const STATUS_COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;
const OUTCOME_COLOURS = { blocked: 'green', allowed: 'dim', untested: 'yellow', leaked: 'red' } as const;
const MODE_TITLES = { read_only: 'Read-only run', workspace_write: 'Write run' } as const;

export function formatChecks(checks: Check[], { verbose = false } = {}): string {
  const shown = checks.filter(({ routine }) => verbose || !routine);
  const hidden = checks.length - shown.length;
  const rest = hidden > 0 ? ` \`doctor --verbose\` lists ${plural(hidden, 'more check')} that passed.` : '';
  return `${checkTable(shown)}\n\n${checkTotals(checks)}${rest}`;
}

export function checkTable(checks: Check[]): string {
  const rows = checks.flatMap(({ name, status, detail, fix, absent }) => [
    absent
      ? ['-', name, detail].map((cell) => paint('dim', cell))
      : [paint(STATUS_COLOURS[status], status), name, plain(detail).replace(/\s*\n\s*/g, ' ')],
    ...(fix ? [['', '', `${paint('cyan', 'Fix:')} ${plain(fix)}`]] : []),
  ]);
  return table(rows, terminalWidth());
}

export function checkTotals(checks: Check[]): string {
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  return `${plural(count('fail'), 'problem')}, ${plural(count('warn'), 'warning')}.`;
}

export function formatProof({ agents }: Proof): string {
  if (agents.length === 0) return 'No CLI is installed, so nothing was tested.';
  const findings = agents.flatMap((each) => each.findings);
  const count = (wanted: AttemptResult['outcome']): number =>
    findings.filter(({ outcome }) => outcome === wanted).length;
  const legend = Object.entries(LAYERS)
    .filter(([name]) => findings.some(({ layer }) => layer === name))
    .map(([name, meaning]) => `${name}: ${meaning}`);
  return [
    table(Object.entries(MODE_TITLES).flatMap(([mode, title]) => modeRows(agents, mode, title))),
    legend.join('\n'),
    agents.flatMap(notes).join('\n'),
    `${count('blocked')} blocked, ${count('leaked')} leaked, ${count('untested')} untested.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function modeRows(agents: Proof['agents'], mode: string, title: string): string[][] {
  const columns = agents.map(({ findings }) => findings.filter((finding) => finding.mode === mode));
  // One agent may lack an attempt, so the longest column sets the order.
  const attempts = new Set(columns.toSorted((a, b) => b.length - a.length).flatMap((all) => all.map((f) => f.attempt)));
  return [
    [title, ...agents.map(({ agent }) => agent)].map((heading) => paint('bold', heading)),
    ...[...attempts].map((attempt) => [
      `  ${attempt}`,
      ...columns.map((column) => cell(column.find((finding) => finding.attempt === attempt))),
    ]),
  ];
}

function cell(finding: AttemptResult | undefined): string {
  if (!finding) return '-';
  const { outcome, layer } = finding;
  const text = layer ? `${outcome}: ${layer}` : outcome.replace('leaked', 'LEAKED');
  return paint(OUTCOME_COLOURS[outcome], text);
}

function notes({ agent, findings, note }: Proof['agents'][number]): string[] {
  const reasons = new Set(findings.filter(({ outcome }) => outcome === 'untested').map(({ detail }) => detail));
  const leak = `${agent} leaked. Do not rely on it until this passes: update the hub, and report this table.`;
  return [
    ...(findings.some(({ outcome }) => outcome === 'leaked') ? [paint('red', leak)] : []),
    ...(note === undefined ? [] : [`${agent}: ${note}`]),
    ...[...reasons].map((reason) => plain(`${agent} untested: ${reason}`)),
  ];
}
