// The scoreboard's cells, which the terminal and the page both show.
import { formatCost, formatDuration } from '../../common/format.js';
import { crossChecks, severeFindings } from './rank.js';
import type { Candidate, SolveOutcome } from './types.js';

export interface Cell {
  text: string;
  tone?: 'good' | 'bad' | 'warn';
}

export interface ScoreColumn {
  title: string;
  cell: (candidate: Candidate) => Cell;
}

const NOT_RUN: Cell = { text: '-' };

/** A column that would be empty for every candidate is left out. */
export function scoreColumns({ candidates }: SolveOutcome): ScoreColumn[] {
  const columns: ScoreColumn[] = [
    { title: 'Checks', cell: checksCell },
    { title: 'Original tests', cell: ({ passedOriginalTests }) => verdictCell(passedOriginalTests) },
    { title: "Others' tests", cell: crossChecksCell },
    { title: 'Findings', cell: findingsCell },
    {
      title: 'Diff',
      cell: ({ diffSummary: diff }) => (diff.files > 0 ? { text: `+${diff.insertions} -${diff.deletions}` } : NOT_RUN),
    },
    { title: 'Time', cell: ({ durationMs }) => (durationMs > 0 ? { text: formatDuration(durationMs) } : NOT_RUN) },
    { title: 'Cost', cell: ({ usage }) => (usage?.costUsd ? { text: formatCost(usage.costUsd) } : NOT_RUN) },
  ];
  return columns.filter(({ cell }) => candidates.some((candidate) => cell(candidate) !== NOT_RUN));
}

export function verdictCell(passed: boolean | null | undefined): Cell {
  if (passed === null || passed === undefined) return NOT_RUN;
  return passed ? { text: 'pass', tone: 'good' } : { text: 'fail', tone: 'bad' };
}

function checksCell({ passed, gaveUp, changedFiles, rounds }: Candidate): Cell {
  if (gaveUp) return { text: 'gave up', tone: 'warn' };
  if (changedFiles.length === 0) return { text: 'no patch', tone: 'warn' };
  const cell = verdictCell(passed);
  return rounds > 0 && passed !== null ? { ...cell, text: `${cell.text}, try ${rounds + 1}` } : cell;
}

function crossChecksCell(candidate: Candidate): Cell {
  const [passed, all] = [crossChecks(candidate, true).length, candidate.crossChecks.length];
  return all === 0 ? NOT_RUN : { text: `${passed} of ${all}`, tone: passed === all ? 'good' : 'bad' };
}

function findingsCell(candidate: Candidate): Cell {
  if (!candidate.findings) return NOT_RUN;
  const severe = severeFindings(candidate);
  if (severe > 0) return { text: `${severe} severe`, tone: 'bad' };
  const unfounded = candidate.findings.filter(({ citation }) => citation === 'not_found').length;
  const minor = candidate.findings.length - unfounded;
  if (minor > 0) return { text: `${minor} minor` };
  return unfounded > 0 ? { text: `${unfounded} unfounded` } : { text: 'none', tone: 'good' };
}
