/** What a finding talks about, reduced so that two findings can be compared. */
export interface Wording {
  title: string;
  /** Word stems with their weights, scaled to a length of 1. */
  words: Map<string, number>;
  /** The words that can only be names in code, such as `fetchOne` and `run_query`. */
  identifiers: Set<string>;
  /** The names from the cited code that the title uses. */
  subjects: Set<string>;
  kinds: Set<RegExp>;
}

const MAX_DETAIL_CHARS = 1500;
const TITLE_WEIGHT = 2;
/** Names from the cited code say little, since any finding on that line would use them. */
const CITED_NAME_WEIGHT = 0.3;
const STEM_CHARS = 6;
const SAME_KIND_BONUS = 0.3;
const CLASH_FACTOR = 0.5;

const IDENTIFIER = /[a-z][A-Z]|[a-z]_[a-z]|[A-Z]_[A-Z]/;

const FILLER = new Set(
  `a about add after all also an and any are as at be because been before bug but by call called can case cause causes
  change code consider could do does each error every fix for from function has have here if in instead into is issue it
  its line make makes may might missing more new no not now of on one only or other possible potential problem return
  returns should since so that the their then there this to use used uses using value was when where which while will
  with without would`.split(/\s+/),
);

const ABSENT_VALUE =
  /(?:be|possibly|for|when \S+ is|if \S+ is) (?:null|nil|none|undefined)\b|(?:null|nil|undefined)[- ](?:check|deref|pointer|guard|reference)/;
/** Common kinds of defect, which reviewers name in words that have nothing in common. */
const KINDS = [
  ABSENT_VALUE,
  /off[- ]by[- ]one|out[- ]of[- ](?:bounds|range)|(?:past|beyond) the (?:end|last|array)|one too (?:many|far)|overrun|extra iteration|loop (?:bound|condition)/,
  /inject|unsanit|unescaped|not (?:escaped|saniti[sz]ed)|parameteri[sz]|(?:concatenat|interpolat)\w+ (?:\w+ )?into|\bxss\b|cross-site script/,
  /\brace\b|concurren|thread[- ]safe|toctou|not atomic|non-atomic/,
  /(?:memory|resource|handle|descriptor|connection|listener)s? (?:is |are )?leak|(?:never|not) (?:closed|released|freed)|unclosed/,
  /await|floating promise/,
  /swallow|unhandled|uncaught|empty catch|(?:error|exception|failure)s? (?:is |are )?(?:silently )?(?:ignored|discarded)/,
  /(?:hard-?coded|committed|embedded) (?:\w+ )?(?:secret|credential|password|key|token)|(?:secret|credential|password|key|token) (?:is )?(?:hard-?coded|committed)/,
  /traversal|escapes? the (?:\w+ )?(?:directory|folder|root)/,
  /divi\w+ by zero|zero divis/,
  /unauthori[sz]ed|authori[sz]ation|access control|(?:permission|ownership) check/,
  /quadratic|o\(n(?:\^2|²)\)|n\+1/,
  /infinite loop|never (?:ends|terminates)|loops? forever/,
  /floating[- ]point|rounding/,
  /predictable|guessable|insecure random|weak random|not cryptographic/,
  /blocks? the event loop|blocking (?:call|i\/o|read|write)/,
  /timing|constant[- ]time/,
];

export function wordingOf(title: string, detail: string, code: string): Wording {
  const names = new Set(stems(code));
  const body = detail.slice(0, MAX_DETAIL_CHARS);
  const words = new Map<string, number>([
    ...stems(body).map((stem) => [stem, 1] as const),
    ...stems(title).map((stem) => [stem, TITLE_WEIGHT] as const),
  ]);
  for (const [stem, weight] of words) if (names.has(stem)) words.set(stem, weight * CITED_NAME_WEIGHT);
  const length = Math.hypot(...words.values()) || 1;
  const titleKinds = kindsIn(title);
  return {
    title: title.toLowerCase(),
    words: new Map([...words].map(([stem, weight]) => [stem, weight / length])),
    identifiers: new Set(`${title} ${body}`.match(/\w+/g)?.filter((word) => IDENTIFIER.test(word))),
    subjects: new Set(stems(title).filter((stem) => names.has(stem))),
    kinds: new Set(titleKinds.length > 0 ? titleKinds : kindsIn(body)),
  };
}

/** From 0 for findings with nothing in common, to 1 or a little more for the same words. */
export function wordSimilarity(a: Wording, b: Wording): number {
  if (a.title === b.title) return 1;
  const words = cosine(a.words, b.words);
  const shared = [...a.kinds].filter((kind) => b.kinds.has(kind));
  if (shared.some((kind) => kind !== ABSENT_VALUE)) return words + SAME_KIND_BONUS;
  // "user may be null" and "config may be null" are two problems, however alike they read.
  if (clash(a.subjects, b.subjects)) return shared.length > 0 ? 0 : words * CLASH_FACTOR;
  if (clash(a.kinds, b.kinds)) return words * CLASH_FACTOR;
  return words + shared.length * SAME_KIND_BONUS;
}

/** Whether they name mostly the same things in the code, and more than one. */
export function shareIdentifiers({ identifiers: a }: Wording, { identifiers: b }: Wording): boolean {
  let shared = 0;
  for (const name of a) if (b.has(name)) shared++;
  return shared >= Math.max(2, Math.min(a.size, b.size) / 2);
}

function clash<Item>(a: Set<Item>, b: Set<Item>): boolean {
  return a.size > 0 && b.size > 0 && ![...a].some((item) => b.has(item));
}

function cosine(a: Map<string, number>, b: Map<string, number>): number {
  let shared = 0;
  for (const [stem, weight] of a) shared += weight * (b.get(stem) ?? 0);
  return shared;
}

function kindsIn(text: string): RegExp[] {
  const lower = text.toLowerCase();
  return KINDS.filter((kind) => kind.test(lower));
}

function stems(text: string): string[] {
  const words =
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]{2,}/gu) ?? [];
  return words
    .filter((word) => !FILLER.has(word))
    .map((word) => word.replace(/(?<=...)(?:ing|ed|es|ly|e|s)$/, '').slice(0, STEM_CHARS));
}
