import { shellQuote } from '../../common/shell-quote.js';

/** A command as a person would type it. On Windows that is for cmd, and also for PowerShell where the two differ. */
export function commandLine(name: string, args: string[], platform = process.platform): string {
  const line = (quote: (word: string) => string): string => [name, ...args].map(quote).join(' ');
  if (platform !== 'win32') return line(forPosix);
  const [cmd, powerShell] = [line(forCmd), line(forPowerShell)];
  return cmd === powerShell ? cmd : `${cmd}\n  or, in PowerShell: ${powerShell}`;
}

function forPosix(word: string): string {
  return /^[\w@=:,./-]+$/.test(word) ? word : shellQuote(word);
}

/** PowerShell keeps a bare `--` from a `.ps1` shim, and splits a word such as `-a.b` in two. */
function isPlainOnWindows(word: string): boolean {
  return !/^(?:--$|-.*\.)/.test(word) && /^[\w\\/-][\w@:.\\/-]*$/.test(word);
}

function forCmd(word: string): string {
  if (isPlainOnWindows(word)) return word;
  // A backslash before a quote would escape it, and a percent sign can be escaped only outside quotes.
  const quote = (part: string): string => `"${part.replace(/(\\*)("|$)/g, '$1$1$2$2')}"`;
  return word.split('%').map(quote).join('^%');
}

function forPowerShell(word: string): string {
  if (isPlainOnWindows(word)) return word;
  return /[$`"\u201c-\u201e]/.test(word) ? `'${word.replace(/['\u2018-\u201b]/g, '$&$&')}'` : `"${word}"`;
}
