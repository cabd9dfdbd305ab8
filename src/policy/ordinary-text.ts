// Tells what people write (words, names, paths) from what a generator of secrets writes.

const WORD_IN_NAME = /[A-Z]?[a-z]+/g;
const MAX_WORD_LETTERS = 20;
/** Random base64 has about a tenth of its characters in what could be words. */
const MIN_SHARE_IN_WORDS = 0.6;

/** Whether most of `text` is words, as in `parsePrivateKey` or `src/keys/load`. */
export function isMadeOfWords(text: string): boolean {
  let inWords = 0;
  for (const [word] of text.matchAll(WORD_IN_NAME)) {
    if (word.length >= 3 && word.length <= MAX_WORD_LETTERS && /[aeiouy]/i.test(word)) inWords += word.length;
  }
  return inWords >= MIN_SHARE_IN_WORDS * text.replace(/[\W_]/g, '').length;
}

/** One word that can be pronounced, such as `postgres`. Generated passwords of letters alone have 16 or more. */
export function isOrdinaryWord(text: string): boolean {
  if (!/^(?:[A-Za-z][a-z]{1,13}|[A-Z]{2,14})$/.test(text)) return false;
  const word = text.toLowerCase();
  const count = (letters: RegExp): number => word.match(letters)?.length ?? 0;
  return !/[^aeiouy]{5}/.test(word) && count(/[aeiouy]/g) >= word.length / 5 && count(/[jqxz]/g) <= 1;
}

/** A path that says so by its start. Base64 can start with a slash too, but is not made of words. */
export function isExplicitPath(text: string): boolean {
  if (/^(?:\.{1,2}|~|[A-Za-z]:)[/\\][\w./\\ @-]*$/.test(text)) return true;
  return /^\/[\w./ @:-]*$/.test(text) && (isMadeOfWords(text) || /\.[a-z]{2,5}$/.test(text));
}

export function mixesLettersAndDigits(text: string): boolean {
  return /\d/.test(text) && /[A-Za-z]/.test(text);
}
