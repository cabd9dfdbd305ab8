export const REDACTED = '[REDACTED]';

export const REDACTION_WARNING = `Text that looked like a secret was replaced with ${REDACTED}.`;

export const SENT_REDACTION_WARNING = `Text that looked like a secret was replaced with ${REDACTED} before the model saw it.`;

/** For a result's `warnings`: the notice if redaction changed the text or JSON value, and nothing otherwise. */
export function redactionWarnings(raw: unknown, redacted: unknown, warning = REDACTION_WARNING): string[] {
  const isSame = typeof raw === 'string' ? raw === redacted : JSON.stringify(raw) === JSON.stringify(redacted);
  return isSame ? [] : [warning];
}
