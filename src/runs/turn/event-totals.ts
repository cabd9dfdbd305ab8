import type { Activity } from '../../agents/agent.js';
import { cutMiddle } from '../../common/cut.js';
import { clip } from '../../common/text.js';
import type { Usage } from '../../common/usage.js';
import type { AgentEvent, CommandActivity, RetryNotice, Verdict } from '../../parsers/events.js';
import { redactDeep, redactionWarnings, type Redact } from '../../policy/redact.js';

const PREVIEW_CHARS = 2000;
const NOTE_CHARS = 500;
const MAX_NOTES = 10;
const MAX_STDERR_CHARS = 32_000;
export const SANDBOX_ERROR = /^(?:bwrap|sandbox-exec): /;

/** An event as it is stored. A run that is rebuilt from its events learns from `redacted` that they lack something. */
type KeptEvent = AgentEvent & { redacted?: true };

/**
 * What a run's events add up to. Past `maxBytes` of output only the lists stop growing:
 * the session, the last text, the usage and the verdict are always taken.
 */
export class EventTotals {
  readonly activity: Activity = { commands: [], tools: [], fileChanges: [] };
  readonly rawEvents: unknown[] = [];
  readonly notes = new Set<string>();
  readonly denials = new Set<string>();
  sessionId: string | undefined;
  model: string | undefined;
  lastText: string | undefined;
  usage: Usage | undefined;
  verdict: Verdict | undefined;
  /** Retries since the model last responded. */
  lastRetry: RetryNotice | undefined;
  /** The model has responded, so there is paid work to protect. */
  hasWork = false;
  /** Set while every command was blocked, or has failed before it could start. */
  sandboxError: string | undefined;
  /** A secret was taken out of something that is kept here. */
  wasRedacted = false;

  readonly #redact: Redact;
  readonly #stderr: string[] = [];
  #stderrChars = 0;
  #bytesLeft: number;
  #hasRunCommand = false;

  constructor(redact: Redact, maxBytes: number) {
    this.#redact = redact;
    this.#bytesLeft = maxBytes;
  }

  get truncated(): boolean {
    return this.#bytesLeft < 0;
  }

  /** The newest lines, not redacted. */
  get stderr(): string {
    return this.#stderr.join('\n');
  }

  count(bytes: number): void {
    this.#bytesLeft -= bytes;
  }

  keepRaw(event: unknown): void {
    if (!this.truncated) this.rawEvents.push(this.#withoutSecrets(event));
  }

  addStderr(line: string): void {
    this.#stderr.push(line);
    this.#stderrChars += line.length;
    if (this.#stderrChars < 2 * MAX_STDERR_CHARS) return;
    // Dropped in batches, and after redaction, which has to see a secret of several lines whole.
    const kept = this.#withoutSecrets(this.stderr).slice(-MAX_STDERR_CHARS);
    this.#stderr.splice(0, Infinity, kept);
    this.#stderrChars = kept.length;
  }

  /** Forgets how a start failed, before the next one. */
  startOver(): void {
    this.verdict = undefined;
    this.lastRetry = undefined;
    this.#stderr.length = 0;
    this.#stderrChars = 0;
  }

  /** Takes an event in, and returns the redacted form to store, if it is one to keep. */
  add({ redacted, ...event }: KeptEvent): KeptEvent | undefined {
    this.#follow(event);
    if (this.truncated && event.type !== 'session' && event.type !== 'verdict') return undefined;

    const kept = redactDeep(this.#redact, event);
    const lostText = redacted ?? redactionWarnings(event, kept).length > 0;
    this.wasRedacted ||= lostText;
    if (kept.type === 'command') {
      if (kept.outputPreview) kept.outputPreview = cutMiddle(kept.outputPreview, PREVIEW_CHARS);
      this.activity.commands.push(withoutType(kept));
    }
    if (kept.type === 'tool') this.activity.tools.push(withoutType(kept));
    if (kept.type === 'file_change') this.activity.fileChanges.push(withoutType(kept));
    return lostText ? { ...kept, redacted: true } : kept;
  }

  #withoutSecrets<Value>(value: Value): Value {
    const kept = redactDeep(this.#redact, value);
    this.wasRedacted ||= redactionWarnings(value, kept).length > 0;
    return kept;
  }

  #follow(event: AgentEvent): void {
    switch (event.type) {
      case 'session':
        this.sessionId = event.id;
        return;
      case 'model':
        this.model = event.name;
        return;
      case 'usage':
        this.usage = event.usage;
        return;
      case 'verdict':
        this.verdict = withoutType(event) as Verdict;
        return;
      case 'retry':
        this.lastRetry = event;
        return this.#note(this.notes, `Retried after: ${event.message}`);
      case 'warning':
        return this.#note(this.notes, event.message);
      case 'denied':
        return this.#note(this.denials, event.message);
      case 'text':
        if (event.continues) this.lastText = (this.lastText ?? '') + event.text;
        else if (event.text.trim()) this.lastText = event.text;
        break;
      case 'command':
        this.#checkSandbox(event);
        // It may come from stderr, which is read apart from stdout, so it says nothing about the verdict.
        if (event.status === 'blocked') return void (this.hasWork = true);
    }
    this.hasWork = true;
    this.lastRetry = undefined;
    // A CLI can recover from an error, or go on after a pause that looked like the end.
    if (event.type !== 'working' && this.verdict?.ok) return;
    if (this.verdict?.ok === false) this.#note(this.notes, `Recovered from: ${this.verdict.message}`);
    this.verdict = undefined;
  }

  #checkSandbox({ exitCode, status, outputPreview: output = '' }: CommandActivity): void {
    this.#hasRunCommand ||= status !== 'blocked' && (exitCode === 0 || !SANDBOX_ERROR.test(output));
    this.sandboxError = this.#hasRunCommand ? undefined : output;
  }

  #note(notes: Set<string>, message: string): void {
    if (notes.size < MAX_NOTES) notes.add(clip(this.#withoutSecrets(message), NOTE_CHARS));
  }
}

function withoutType<Event extends AgentEvent>({ type, ...fields }: Event): Omit<Event, 'type'> {
  return fields;
}
