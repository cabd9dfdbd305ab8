// Every pattern starts at a literal or a word boundary and cannot re-scan what it gave up, so matching is linear.

export const REDACTED = '[REDACTED]';

type Rule = (text: string) => string;

/** A word starts here, also after an escape such as `\n` in JSON that is quoted inside other text. */
const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt])|(?<=^-|\n-))`;

const TOKEN_SHAPES = [
  String.raw`sk-[\w-]{20}`, // OpenAI, Anthropic, OpenRouter
  String.raw`[sr]k_(?:live|test)_\w{16}`, // Stripe
  String.raw`whsec_\w{24}`,
  String.raw`gh[pousr]_\w{20}`,
  String.raw`github_pat_\w{22}`,
  String.raw`glpat-[\w-]{20}`,
  String.raw`xox[abeoprs]-[\w-]{10}`, // Slack
  String.raw`xapp-\d-[\w-]{10}`,
  String.raw`(?:AKIA|ASIA)[A-Z\d]{16}`,
  String.raw`AIza[\w-]{30}`,
  String.raw`ya29\.[\w-]{20}`,
  String.raw`(?:npm|hf|gsk)_[A-Za-z\d]{30}`,
  String.raw`(?:xai|pypi)-[\w-]{40}`,
  String.raw`shp(?:at|ca|pa|ss)_\w{32}`,
  String.raw`lin_api_\w{32}`,
  String.raw`SG\.[\w-]{16,32}\.[\w-]{16}`,
  String.raw`eyJ[\w-]{8,8000}\.[\w-]{8,16000}\.`, // JWT
];
const TOKEN = new RegExp(String.raw`${WORD_START}(?:${TOKEN_SHAPES.join('|')})[\w-]*`, 'g');

const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----)[^]){0,20000}(-----END [A-Z ]{0,50}-----)?/g;
const KEY_MATERIAL = /[A-Za-z\d+/=]{24,}/g;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)([^\s/@]{1,200})(?=@)/g;
const WEBHOOK = /(hooks\.slack\.com\/services\/)[\w/]{20,}/g;
const AUTH_HEADER = /(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:bearer|basic|token) )[\w.~+/=-]{8,}/gi;
const BEARER = /(\bBearer )([\w.~+/=-]{16,})/g;

const SECRET_WORD = String.raw`(?:passw(?:or)?d|passphrase|[_.]pass|_pwd|secret|token|(?:api|access|private|secret|auth|signing|encryption)[_-]?key|secret_key_base)`;
export const SECRET_NAME = new RegExp(`${SECRET_WORD}$`, 'i');
const ASSIGNMENT = new RegExp(
  String.raw`(${SECRET_WORD})(\\?["']?[ \t]{0,4}(?::=|[:=])[ \t]{0,4})(?:(\\?["'])([^"'\\\n]{4,4000})|([^\s"'\\\x60,;&<>=()[\]{}][^\s"'\\\x60,;&<>()[\]{}]{3,})([([<]?))`,
  'gi',
);

const OPTION = new RegExp(String.raw`(--(?:[a-z]{1,20}-){0,2}${SECRET_WORD} )(\w[^\s"'\\\x60]{6,})`, 'gi');
const COOKIE_HEADER = /\bcookie\\?["']?:[^\n]{1,8000}/gi;
const COOKIE_VALUE = /=[\w.%+/-]{16,}/g;
const PLACEHOLDER = /^(?:\$|%|<|\{|\*+$|\.{3})|\$\{|\[REDACTED\]/;
const MEMBER_ACCESS = /^[A-Za-z_$][\w$]*[?!]?(?:\.|::|->)[A-Za-z_#][\w$.?!:>#-]*$/;
const NAME_WITH_NUMBER = /^[A-Za-z]+\d{1,3}(?:[A-Z][a-z]+)+$|^[a-z]+(?:[A-Z][a-z]+)+\d$/;

function mixesLettersAndDigits(value: string): boolean {
  return /\d/.test(value) && /[A-Za-z]/.test(value);
}

/** Tells a literal secret from code such as `token = getToken()` or `password: string`. */
function isSecretValue(word: string, operator: string, value: string, quoted: boolean): boolean {
  if (PLACEHOLDER.test(value) || /^(?:true|false|null|none|undefined)$/i.test(value)) return false;
  // A count, or a name such as "csrf_token".
  if (/token/i.test(word) && /^(?:\d{1,7}|[a-z_-]{0,30}token)$/i.test(value)) return false;
  const isVariable = word === word.toUpperCase();
  if (quoted) {
    if (/\s/.test(value)) return isVariable && operator === '=';
    if (/^pass(?:word)?$/i.test(value)) return false;
    const isLong = value.length >= (/token/i.test(word) || /[_./-]/.test(value) ? 20 : 16);
    return isVariable || /pass|pwd/i.test(word) || isLong || mixesLettersAndDigits(value);
  }
  if (MEMBER_ACCESS.test(value)) return false;
  if (isVariable && operator === '=') return true;
  return value.length >= 7 && mixesLettersAndDigits(value) && !NAME_WITH_NUMBER.test(value);
}

function redactAssignment(match: string, ...groups: (string | undefined)[]): string {
  const [word = '', operator = '', quote, quotedValue, bareValue, bracket] = groups;
  if (bracket) return match;
  const secret = isSecretValue(word, operator, quotedValue ?? bareValue ?? '', quote !== undefined);
  return secret ? `${word}${operator}${quote ?? ''}${REDACTED}` : match;
}

function redactPrivateKey(block: string, footer?: string): string {
  const withoutMaterial = block.replace(KEY_MATERIAL, REDACTED);
  // Code that only names the header holds no key material, and stays as it is.
  return footer !== undefined && withoutMaterial !== block ? REDACTED : withoutMaterial;
}

export const SECRET_RULES: readonly Rule[] = [
  (text) => text.replace(PRIVATE_KEY, redactPrivateKey),
  (text) => text.replace(TOKEN, (token) => (/[\dA-Z]/.test(token) || !token.includes('-', 12) ? REDACTED : token)),
  (text) => text.replace(WEBHOOK, `$1${REDACTED}`),
  (text) =>
    text.replace(URL_PASSWORD, (match, start: string, password: string) =>
      PLACEHOLDER.test(password) ? match : start + REDACTED,
    ),
  (text) => text.replace(AUTH_HEADER, `$1${REDACTED}`),
  (text) =>
    text.replace(BEARER, (match, start: string, token: string) => (/\d/.test(token) ? start + REDACTED : match)),
  (text) =>
    text.replace(OPTION, (match, start: string, value: string) =>
      mixesLettersAndDigits(value) ? start + REDACTED : match,
    ),
  (text) =>
    text.replace(COOKIE_HEADER, (header) =>
      header.replace(COOKIE_VALUE, (value) => (/\d/.test(value) ? `=${REDACTED}` : value)),
    ),
  (text) => text.replace(ASSIGNMENT, redactAssignment),
];
