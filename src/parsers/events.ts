import type { Usage } from '../common/usage.js';

export type FailureCode = 'not_logged_in' | 'rate_limited' | 'model_unreachable' | 'session_not_found';

export interface CommandActivity {
  command: string;
  exitCode?: number;
  status?: string;
  outputPreview?: string;
}

export interface ToolActivity {
  tool: string;
  status?: string;
  target?: string;
}

export interface FileChange {
  path: string;
  kind?: string;
}

export interface RetryNotice {
  message: string;
  code?: FailureCode;
  /** How long the CLI will wait; `unannounced` if it may wait for hours without saying so. */
  wait?: number | 'unannounced';
  /** The CLI would repeat this for ever, and pay each time. */
  endless?: boolean;
  /** The allowance is used up, so no retry can succeed. */
  quotaSpent?: boolean;
}

export type Verdict = { ok: true; answer: string; cut?: boolean } | { ok: false; message: string; code?: FailureCode };

/** What every CLI's output is turned into. */
export type AgentEvent =
  | { type: 'session'; id: string }
  /** The model that the CLI says it asks. */
  | { type: 'model'; name: string }
  /** The model responded, or began something that ends later. */
  | { type: 'working'; label: string }
  /** Anything the agent said. Only the verdict tells the answer from narration. `continues` joins it to the last. */
  | { type: 'text'; text: string; continues?: boolean }
  | ({ type: 'command' } & CommandActivity)
  | ({ type: 'tool' } & ToolActivity)
  | ({ type: 'file_change' } & FileChange)
  | ({ type: 'retry' } & RetryNotice)
  | { type: 'denied'; message: string }
  | { type: 'warning'; message: string }
  /** The usage so far; it replaces the last one. */
  | { type: 'usage'; usage: Usage }
  /** How the turn ended, unless more work follows this event. */
  | ({ type: 'verdict' } & Verdict);

/** Pure, and made anew for each run. Neither method throws, whatever it is given. */
export interface Parser {
  /** One line of stdout, already parsed as JSON. */
  event(value: unknown): AgentEvent[];
  stderrLine?(line: string): AgentEvent[];
}

/** Text that comes in parts is joined up to this length. */
export const MAX_ANSWER_CHARS = 64 * 1024 * 1024;
