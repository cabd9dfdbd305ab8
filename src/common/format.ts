import type { TokenUsage } from './usage.js';

export function totalTokens({ inputTokens, outputTokens }: TokenUsage): number {
  return inputTokens + outputTokens;
}

/** One call often costs a fraction of a cent, which must not read as free. */
export function formatCost(costUsd: number | undefined): string {
  if (costUsd === undefined) return 'unknown';
  const digits = costUsd < 1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `$${costUsd.toLocaleString('en-US', digits)}`;
}

/** The day of `time` in this machine's time zone, such as 2027-01-03. */
export function localDay(time: string | Date): string {
  const date = new Date(time);
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(twoDigits).join('-');
}

export function formatLocalTime(time: string): string {
  const date = new Date(time);
  return `${localDay(date)} ${[date.getHours(), date.getMinutes()].map(twoDigits).join(':')}`;
}

function twoDigits(part: number): string {
  return String(part).padStart(2, '0');
}

export function formatDuration(milliseconds: number): string {
  const whole = Math.round(milliseconds / 1000);
  return whole < 60 ? `${(milliseconds / 1000).toFixed(1)} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** How much of the end of a run's id a terminal shows. */
export const SHORT_ID_CHARS = 8;
