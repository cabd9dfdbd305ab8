import * as z from 'zod';

export const CheckResult = z.object({
  command: z.string(),
  passed: z.boolean(),
  exitCode: z.number().nullable(),
  durationMs: z.number(),
  timedOut: z.literal(true).optional(),
  /** The end of what it printed. A solve keeps that only of a failure. */
  output: z.string().optional(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** How a check ended, as the rest of a sentence that begins with its command. */
export function describeCheck({ passed, timedOut, exitCode }: CheckResult): string {
  if (passed) return 'passes';
  return timedOut ? 'does not end in time' : `fails${exitCode === null ? '' : ` with exit code ${exitCode}`}`;
}
