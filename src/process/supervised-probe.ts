import { messageOf } from '../common/errors.js';
import { DEFAULT_TIMEOUT_MS, MAX_OUTPUT_BYTES, type ProbeOptions, type ProbeResult } from './probe.js';
import type { CommandLine } from './start-cli.js';
import { supervise, type Supervised } from './supervise.js';

export interface SupervisedProbeOptions extends Pick<ProbeOptions, 'signal' | 'timeoutMs'> {
  marker: string;
  input?: Supervised['input'];
  /** Gets each line of stdout as it comes. */
  onLine?: (line: string) => void;
}

/** `probe` for a CLI that may refresh its login. It is started and ended as a turn is, so that the new token is saved. */
export async function supervisedProbe(commandLine: CommandLine, options: SupervisedProbeOptions): Promise<ProbeResult> {
  const { signal, marker, onLine, input = '', timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  signal?.throwIfAborted();
  const stopper = new AbortController();
  let problem: string | undefined;
  const stop = (why: string): void => {
    problem ??= why;
    stopper.abort();
  };
  const output = { stdout: '', stderr: '', bytes: 0 };
  const collect = (stream: 'stdout' | 'stderr') => (line: string, bytes: number) => {
    if ((output.bytes += bytes) <= MAX_OUTPUT_BYTES) output[stream] += `${line}\n`;
    else stop(`it printed more than ${MAX_OUTPUT_BYTES} bytes`);
    if (stream === 'stdout') onLine?.(line);
  };
  const onAbort = (): void => stop('it was cancelled');
  signal?.addEventListener('abort', onAbort);
  const timer = setTimeout(stop, timeoutMs, `it did not finish within ${timeoutMs / 1000} s`);

  const exit = await supervise({
    ...commandLine,
    input,
    marker,
    signal: stopper.signal,
    stdout: { onLine: collect('stdout') },
    stderr: { onLine: collect('stderr') },
  }).catch((error: unknown) => stop(messageOf(error)));
  clearTimeout(timer);
  signal?.removeEventListener('abort', onAbort);
  signal?.throwIfAborted();
  return {
    exitCode: problem === undefined ? (exit?.exitCode ?? null) : null,
    stdout: output.stdout,
    stdoutBytes: Buffer.from(output.stdout),
    stderr: problem ?? output.stderr,
  };
}
