import { PLACEHOLDER, redactAssignments, SECRET_WORD } from './assigned-secrets.js';
import { mixesLettersAndDigits } from './ordinary-text.js';
import { redactPrivateKeys } from './private-keys.js';
import { REDACTED } from './redaction-notice.js';

// Every pattern starts at a literal or a word boundary and cannot re-scan what it gave up, so matching is linear.
// No rule takes a line break, so every line keeps its number.

/** `passwords` are the secrets of the environment that are ordinary words. */
type Rule = (text: string, passwords: ReadonlySet<string>) => string;

/** A word starts here, also after an escape such as `\n` in JSON that is quoted inside other text, or a diff's sign. */
const WORD_START = String.raw`(?:(?<![\w-])|(?<=\\[nrt])|(?<=^-|[\s"]-))`;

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
  String.raw`hv[sbr]\.[\w-]{24}`, // Vault
  String.raw`dp\.(?:st|pt|sa|ct)\.(?:[\w-]{1,40}\.)?\w{40}`, // Doppler
  String.raw`[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]{0,26}\d)[\w-]{27}`, // Discord
  String.raw`lin_api_\w{32}`,
  String.raw`SG\.[\w-]{16,32}\.[\w-]{16}`,
  String.raw`eyJ[\w-]{8,8000}\.[\w-]{8,16000}\.`, // JWT
];
const TOKEN = new RegExp(String.raw`${WORD_START}(?:${TOKEN_SHAPES.join('|')})[\w-]*`, 'g');

/** A branch, a file or a CSS class such as `sk-1042-fix-the-login-page`. */
const DASHED_NAME = /^sk(?:-(?:[A-Za-z][a-z]{0,13}\d{0,2}|\d{1,6})){3,20}$/;

const URL_PASSWORD = /(:\/\/[^\s:/@"]{0,200}:)([^\s/@"]{1,200})(?=@)/g;
/** In `://example.com:8080?to=a@b`, what looks like a user and a password is a host and its port. */
const HOST_AND_PORT = /^:\/\/(?:localhost|[^:]*\.[^:]*):\d{2,5}[?#',\\]/;
const WEBHOOK = /(hooks\.slack\.com\/services\/)[\w/]{20,}/g;
const AUTH_HEADER =
  /(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:bearer|basic|token) )([\w.~+/=-]{8,}(?::[\w-]{8,})?)/gi;
const NAME_OF_TOKEN = /^(?:[a-z_-]{0,20}(?:token|key)(?:_here)?|authentication|credentials|required)\.?$/i;
const BEARER = /(\bBearer )([\w.~+/=-]{16,})/g;
const OPTION = new RegExp(String.raw`(--(?:[a-z]{1,20}-){0,2}${SECRET_WORD} )(\w[^\s"'\\\x60]{6,})`, 'gi');
const STATED_PASSWORD =
  /(\b(?:password (?:is |was )?|identified by )(?=[\\"'`])\\?["'`]|\bpassword (?:is|was) )([a-z]{8,14})\b/gi;
/** As `mysql -p`, `curl -u`, an XML element or the argument after a user's name gives it. */
const PLACED_PASSWORD =
  /(\s-p|\s(?:-u|--user) [\w.-]{1,64}:|<\w{0,20}(?:password|secret|token)>|\w\\?["'], ?\\?["'](?=\w{8,14}\\?["']\)))([a-z]{8,14})\b/gi;
const COOKIE_HEADER = /\bcookie\\?["']?:[^\n]{1,8000}/gi;
const COOKIE_VALUE = /=[\w.%+/-]{16,}/g;

function isToken(token: string): boolean {
  return (/[\dA-Z]/.test(token) || !token.includes('-', 12)) && !DASHED_NAME.test(token);
}

/** For a pattern of two groups: what stays, and the value that may be a secret. */
function valueRule(pattern: RegExp, isSecret: (value: string, passwords: ReadonlySet<string>) => boolean): Rule {
  return (text, passwords) =>
    text.replace(pattern, (match, start: string, value: string) =>
      isSecret(value, passwords) ? start + REDACTED : match,
    );
}

export const SECRET_RULES: readonly Rule[] = [
  redactPrivateKeys,
  (text) => text.replace(TOKEN, (token) => (isToken(token) ? REDACTED : token)),
  (text) => text.replace(WEBHOOK, `$1${REDACTED}`),
  (text) =>
    text.replace(URL_PASSWORD, (match, start: string, value: string) =>
      PLACEHOLDER.test(value) || HOST_AND_PORT.test(match) ? match : start + REDACTED,
    ),
  valueRule(AUTH_HEADER, (value) => !PLACEHOLDER.test(value) && !NAME_OF_TOKEN.test(value)),
  valueRule(BEARER, (value) => /\d/.test(value)),
  valueRule(OPTION, (value, passwords) => mixesLettersAndDigits(value) || passwords.has(value)),
  valueRule(STATED_PASSWORD, (value, passwords) => passwords.has(value)),
  valueRule(PLACED_PASSWORD, (value, passwords) => passwords.has(value)),
  (text) =>
    text.replace(COOKIE_HEADER, (header) =>
      header.replace(COOKIE_VALUE, (value) => (/\d/.test(value) ? `=${REDACTED}` : value)),
    ),
  redactAssignments,
];
