import { isExplicitPath, isMadeOfWords, isOrdinaryWord, mixesLettersAndDigits } from './ordinary-text.js';
import { REDACTED } from './redaction-notice.js';

// Tells a literal secret that is given to a name from the code, labels and rules that are given to such names too.

export const SECRET_WORD = String.raw`(?:passw(?:or)?d|passphrase|[_.]pass|_pwd|secret|token|(?:api|access|private|secret|auth|signing|encryption)[_-]?key|secret_key_base)`;
export const SECRET_NAME = new RegExp(`${SECRET_WORD}$`, 'i');
export const PLACEHOLDER = /^(?:\$|%|<|\{|#\{|:?[*•●]+$|\.{3}|x{4,}$|your[_-][a-z_-]+$)|\$\{|\[REDACTED\]/i;

const ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_WORD})(\\?["']?[ \t]{0,4}(?::=|[:=])[ \t]{0,4})(?:(\\?["'])([^"'\\\n]{4,4000})|([^\s"'\\\x60,;&<>=()[\]{}][^\s"'\\\x60,;&<>()[\]{}]{3,})([([<]?))`,
  'gi',
);
/** What follows a name that was given nothing: `PASSWORD= token: …`. */
const NEXT_NAME = new RegExp(String.raw`^[\w.-]{0,40}${SECRET_WORD}:$`, 'i');
const CONTEXT_CHARS = 80;

const KEYWORD = /^(?:true|false|null|none|undefined)$/i;
const TYPE_OR_RULE =
  /^(?:string|text|number|boolean|bytes|varchar|hashed|encrypted|hidden|required|optional|nullable|sometimes|confirmed|(?:new|current)-password)[!?]?$/i;
const RULE_LIST = /^(?=.*\b(?:required|nullable|sometimes|string|confirmed|m(?:in|ax)\w{0,7}[:=]))[a-z_]+(?:[|:,=]|$)/;
const VERSION = /^(?:(?:[~^]|[<>]=?)\d+(?:\.[\dx*]+){0,2}|v?\d{1,4}\.[\dx*]{1,4}(?:\.[\dx*]{1,4})?)(?:-[a-z]+[.\d]*)?$/;
const PACKAGE_SOURCE = /^(?:latest$|(?:workspace|npm|file|link|catalog|github):)/;
const PATTERN = /^\/?\^.*[[(\\]|^\[[^\]]*-[^\]]*\][+*{]/;
const ADDRESS = /^https?:\/\/[a-z\d.:-]+(?:\/[a-z_.-]*\d{0,2}(?:\.\d)?)*$/;
const HEADER_NAME = /^(?:authorization|x(?:-[a-z]{2,12}){1,3}-(?:key|token|secret))$/i;
const SELECTOR = /^(?:[#.][a-z_-]*pass[a-z_-]*|[a-z]*\[[a-z-]+=[\w-]*\]?)$/i;
const CSS_VALUE = /^(?:#[\da-f]{3,8}|[\d.]+(?:px|r?em|vh|vw|ms))$/i;
/** The quote that seemed to open a value closes a string, and code follows: `"token=" + token + "&page=2"`. */
const BETWEEN_STRINGS = /^\s*[+.,)\]};](?:.*[+.,(:=[{])?\s*$|^\s*[+,)]\s|^\)[.;,)]/;
const MEMBER_ACCESS = /^[A-Za-z_$][\w$]*[?!]?(?:\.|::|->)[A-Za-z_#$][\w$.?!:>#-]*$/;
const NAME_WITH_NUMBER =
  /^[A-Za-z]+\d{1,3}(?:[A-Z][a-z]+)+$|^[a-z]+(?:[A-Z][a-z]+)+\d$|^[A-Za-z][a-z]+(?:[A-Z][a-z]+)+\$\d{1,2}$/;
const TECHNICAL_NUMBER =
  /base(?:32|58|64)|sha-?(?:1|256|384|512)|md5|utf-?(?:8|16)|(?:u?int|float|bytes)(?:8|16|32|64|128|256)|(?:ed|x)25519|x509|oauth2|pkcs\d{1,2}|argon2|varchar2?/gi;
/** A name that says what to do with a password or what is wrong with it holds a label, not a password. */
const LABEL_NAME =
  /(?:show|hide|toggle|forgot(?:ten)?|reset|change|confirm|repeat|enter|invalid|wrong|incorrect|weak|missing|label|generate|copy|edit|update)[_.-]?(?:your|new)?[_.-]?$/i;
const PASSWORD_LABEL =
  /^(?:pass(?:word|wort|ord|phrase)?|kennwort|wachtwoord|senha|contrasenya|palavra-passe|salasana|adgangskode|heslo|geslo|lozinka|parol[ae]?|nenosiri)[:*?]?$/i;

interface Assignment {
  /** The text before `word`, which may end in the start of the name. */
  before: string;
  word: string;
  operator: string;
  value: string;
  quoted: boolean;
}

/** `passwords` are the secrets of the environment that are ordinary words, and so count only where given as one. */
export function redactAssignments(text: string, passwords: ReadonlySet<string>): string {
  const parts: string[] = [];
  let copied = 0;
  const assignments = new RegExp(ASSIGNMENT);
  for (let match = assignments.exec(text); match; match = assignments.exec(text)) {
    const [whole, word = '', operator = '', quote, quotedValue, bareValue, bracket] = match;
    if (bracket) continue;
    const value = quotedValue ?? bareValue ?? '';
    const before = text.slice(Math.max(match.index - CONTEXT_CHARS, 0), match.index);
    const end = match.index + whole.length;
    if (quote === undefined && NEXT_NAME.test(value)) {
      assignments.lastIndex = end - value.length;
    } else if (isSecret({ before, word, operator, value, quoted: quote !== undefined }, passwords)) {
      parts.push(text.slice(copied, end - value.length), REDACTED);
      copied = end;
    } else if (quote !== undefined) {
      // A sentence in quotes can hold an assignment of its own.
      assignments.lastIndex = end - value.length;
    }
  }
  return parts.join('') + text.slice(copied);
}

/** A value that is no secret under any name: a placeholder, a type, a validation rule, a version, a path. */
export function describesField(value: string): boolean {
  const forms = [PLACEHOLDER, KEYWORD, TYPE_OR_RULE, VERSION, PACKAGE_SOURCE];
  if (forms.some((form) => form.test(value))) return true;
  return (
    value.length <= 200 &&
    ([RULE_LIST, PATTERN, ADDRESS, HEADER_NAME, SELECTOR].some((form) => form.test(value)) || isExplicitPath(value))
  );
}

function isSecret(assignment: Assignment, passwords: ReadonlySet<string>): boolean {
  const { word, operator, value, quoted } = assignment;
  const isVariable = word === word.toUpperCase();
  if (isTernary(assignment) && !isFallbackSecret(assignment)) return false;
  if (passwords.has(value)) return quoted || isVariable || value !== word;
  if (describesField(value)) return false;
  // A count, or a name such as "csrf_token".
  if (/token/i.test(word) && /^(?:\d{1,7}|[a-z_-]{0,30}token)$/i.test(value)) return false;
  if (CSS_VALUE.test(value) && (/token/i.test(word) || /(?:--|[$@])[\w-]*$/.test(assignment.before))) return false;
  if (quoted) return isSecretString(assignment, isVariable);
  if (
    MEMBER_ACCESS.test(value) ||
    /^[:@](?:[a-z_]{0,30}(?:pass|token|secret|key)[a-z_]{0,30}|p(?:aram)?)\d?$/i.test(value)
  )
    return false;
  const isInPath =
    /(?:^|[\s"'`(])[\w./-]*\/[\w-]*$/.test(assignment.before) && /\.[a-z]{1,8}(?::\d+){0,2}\.?$/.test(value);
  if (isInPath) return false;
  if (isVariable && operator === '=') return true;
  return value.length >= 7 && hasRandomDigits(value) && !NAME_WITH_NUMBER.test(value);
}

function isSecretString({ before, word, operator, value }: Assignment, isVariable: boolean): boolean {
  const isRandom =
    /^[A-Za-z\d+/=]{24,}$/.test(value) || (/^\S+$/.test(value) && /\d[A-Za-z]/.test(value) && !isMadeOfWords(value));
  if (value.length <= 200 && BETWEEN_STRINGS.test(value) && !isRandom) return false;
  if (/\s/.test(value)) return isVariable && operator === '=';
  if (hasRandomDigits(value)) return true;
  if (isLabel(before, word, value)) return false;
  const isLong = value.length >= (/token/i.test(word) || /[_./-]/.test(value) ? 20 : 16);
  return isVariable || /pass|pwd/i.test(word) || isLong;
}

/** Text for people, or the name said again as an action, an event or a key of a translation. */
function isLabel(before: string, word: string, value: string): boolean {
  if (/\d/.test(value)) return false;
  const isOtherLanguage = /^[\p{L}\p{M}:：-]+$/u.test(value) && /\P{ASCII}/u.test(value);
  if (PASSWORD_LABEL.test(value) || isOtherLanguage) return true;
  if (LABEL_NAME.test(before) && /^[A-Z][a-z]{2,13}[!?.:…]{0,3}$/.test(value)) return true;
  const letters = (text: string): string => text.replace(/[^a-z]/gi, '').toLowerCase();
  const start = letters(/[\w-]*$/.exec(before)?.[0] ?? '');
  if (start !== '' && letters(value).includes(start + letters(word))) return true;
  if (/^[A-Z][a-z]+$/.test(value) && word !== word.toUpperCase() && letters(value) === start) return true;
  return /^[A-Za-z_]+(?:[./:][A-Za-z_-]+)+$/.test(value) && letters(value).includes(letters(word));
}

/** The colon of `show ? "password" : "text"` assigns nothing. */
function isTernary({ before, operator }: Assignment): boolean {
  if (operator.includes('=')) return false;
  if (/["']/.test(operator)) return /\?\s*\\?["'][^"'\n]*$/.test(before);
  return /^[ \t]/.test(operator) ? /\?\s+[\w$.]*$/.test(before) : operator === ':' && /\?[\w$.]*$/.test(before);
}

/** `live ? env.PASSWORD : "…"` falls back on a password, but `show ? "password" : "text"` picks one of two words. */
function isFallbackSecret({ operator, value, quoted }: Assignment): boolean {
  if (!quoted || value.length < 8) return false;
  return /["']/.test(operator) ? hasRandomDigits(value) : !isOrdinaryWord(value);
}

/** Letters with digits, other than those of a name such as `Ed25519Key`. */
function hasRandomDigits(value: string): boolean {
  return mixesLettersAndDigits(value.replace(TECHNICAL_NUMBER, ''));
}
