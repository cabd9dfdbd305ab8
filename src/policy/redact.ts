import { unquote, type Env } from '../config/setting.js';
import { SECRET_NAME } from './assigned-secrets.js';
import { isExplicitPath, isMadeOfWords, isOrdinaryWord } from './ordinary-text.js';
import { MIN_SECRET_LENGTH, redactAroundJson, type Redact } from './redact-json.js';
import { REDACTED } from './redaction-notice.js';
import { SECRET_RULES } from './secret-rules.js';

export { redactDeep, type Redact } from './redact-json.js';
export { REDACTED, REDACTION_WARNING, redactionWarnings, SENT_REDACTION_WARNING } from './redaction-notice.js';

/** What a variable such as SORT_KEY holds. */
const FIELD_NAME = /^[a-z]{1,12}(?:_[a-z]{1,12}){0,2}$/;
const MAX_PASSES = 4;
/** Each known secret costs one more search of every text. */
const MAX_KNOWN_SECRETS = 2000;

/** Removes secrets by their shape, and the exact values of the secrets in `env`. */
export function createRedactor(env: Env): Redact {
  const values = Object.entries(env)
    .map(([name, value]) => [name, unquote(value)] as const)
    .filter(([name, value]) => SECRET_NAME.test(name) || (/_KEY$/i.test(name) && !FIELD_NAME.test(value)))
    .map(([, value]) => value);
  const removeValues = valueRemover(values);
  const passwords = new Set(values.filter((value) => value.length >= MIN_SECRET_LENGTH && isOrdinaryWord(value)));

  const redactPlain: Redact = (text) => {
    // Removing one secret can put a word boundary in front of the next.
    let current = text;
    for (let pass = 0; pass < MAX_PASSES; pass++) {
      const next = SECRET_RULES.reduce((rest, rule) => rule(rest, passwords), removeValues(current));
      if (next === current) break;
      current = next;
    }
    return current;
  };
  return (text) => redactAroundJson(text, redactPlain);
}

/** `redact`, which also knows `secrets` where nothing around them marks them as such. */
export function withKnownSecrets(redact: Redact, secrets: Iterable<string>): Redact {
  const known = [...new Set(secrets)].slice(0, MAX_KNOWN_SECRETS);
  if (known.length === 0) return redact;
  const removeValues = valueRemover(known);
  return (text) => redactAroundJson(redact(text), removeValues);
}

/** Removes each value wherever it stands, unless it is too short, an ordinary word or a path. */
function valueRemover(values: readonly string[]): Redact {
  const secrets = [...new Set(values)]
    .filter((value) => value.length >= MIN_SECRET_LENGTH && !REDACTED.includes(value))
    .filter((value) => !isOrdinaryWord(value) && !isExplicitPath(value))
    .sort((a, b) => b.length - a.length);
  return (text) => secrets.reduce(removeValue, text);
}

function removeValue(text: string, secret: string): string {
  return text.replaceAll(secret, (_, index: number) => {
    const end = index + secret.length;
    // A password such as `my-project` is also the name of files and folders.
    const isInPath =
      /(?<!\/)\/$/.test(text.slice(Math.max(index - 2, 0), index)) || /^(?:\/|\.[a-z])/.test(text.slice(end, end + 2));
    const isName = isInPath && /^[a-z]+(?:[_-][a-z]+)*[_-]?\d{0,4}$/.test(secret) && isMadeOfWords(secret);
    return isName ? secret : secret.replace(/[^\r\n]+/g, REDACTED);
  });
}
