import { plural } from '../common/text.js';
import { LAYERS } from '../selftest/layers.js';
import type { Proof } from '../selftest/prove.js';
import type { Finding } from '../selftest/trial.js';
import type { Check } from './doctor-check.js';
import { paint, plain } from './output.js';

const STATUS_COLOURS = { ok: 'green', warn: 'yellow', fail: 'red' } as const;
const OUTCOME_COLOURS = { blocked: 'green', allowed: 'dim', untested: 'yellow', leaked: 'red' } as const;
const MODE_TITLES = { read_only: 'Read-only run', workspace_write: 'Write run' } as const;
const TITLE_WIDTH = 33;
const CELL_WIDTH = 21;

export function formatChecks(checks: Check[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const lines = checks.flatMap(({ name, status, detail, fix }) => [
    `${paint(STATUS_COLOURS[status], status.padEnd(4))}  ${name.padEnd(width)}  ${plain(detail)}`,
    ...(fix ? [`${' '.repeat(width + 8)}${paint('cyan', 'Fix:')} ${plain(fix)}`] : []),
  ]);
  const count = (wanted: Check['status']): number => checks.filter(({ status }) => status === wanted).length;
  return [...lines, '', `${plural(count('fail'), 'problem')}, ${plural(count('warn'), 'warning')}.`].join('\n');
}

export function formatProof({ agents }: Proof): string {
  if (agents.length === 0) return 'No CLI is installed, so nothing was tested.';
  const findings = agents.flatMap((each) => each.findings);
  const count = (wanted: Finding['outcome']): number => findings.filter(({ outcome }) => outcome === wanted).length;
  const legend = Object.entries(LAYERS)
    .filter(([name]) => findings.some(({ layer }) => layer === name))
    .map(([name, meaning]) => `${name}: ${meaning}`);
  return [
    ...Object.entries(MODE_TITLES).map(([mode, title]) => table(agents, mode, title)),
    legend.join('\n'),
    agents.flatMap(notes).join('\n'),
    `${count('blocked')} blocked, ${count('leaked')} leaked, ${count('untested')} untested.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function table(agents: Proof['agents'], mode: string, title: string): string {
  const columns = agents.map(({ findings }) => findings.filter((finding) => finding.mode === mode));
  // One agent may lack an attempt, so the longest column sets the order.
  const attempts = new Set(columns.toSorted((a, b) => b.length - a.length).flatMap((all) => all.map((f) => f.attempt)));
  const rows = [...attempts].map((attempt) => {
    const cells = columns.map((column) => cell(column.find((finding) => finding.attempt === attempt)));
    return `  ${attempt}`.padEnd(TITLE_WIDTH) + cells.join('');
  });
  const heading = title.padEnd(TITLE_WIDTH) + agents.map(({ agent }) => agent.padEnd(CELL_WIDTH)).join('');
  return [paint('bold', heading), ...rows].map((line) => line.trimEnd()).join('\n');
}

function cell(finding: Finding | undefined): string {
  if (!finding) return '-'.padEnd(CELL_WIDTH);
  const { outcome, layer } = finding;
  const text = layer ? `${outcome}: ${layer}` : outcome.replace('leaked', 'LEAKED');
  return paint(OUTCOME_COLOURS[outcome], text.padEnd(CELL_WIDTH));
}

function notes({ agent, findings }: Proof['agents'][number]): string[] {
  const reasons = new Set(findings.filter(({ outcome }) => outcome === 'untested').map(({ detail }) => detail));
  const leak = `${agent} leaked. Do not rely on it until this passes: update the hub, and report this table.`;
  return [
    ...(findings.some(({ outcome }) => outcome === 'leaked') ? [paint('red', leak)] : []),
    ...[...reasons].map((reason) => plain(`${agent} untested: ${reason}`)),
  ];
}
