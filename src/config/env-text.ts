// The syntax of a `.env` file, as people really write one.
import { parse } from 'dotenv';
import { HubError } from '../common/errors.js';

/** The hub's settings and the CLIs' variables that it reads, all of which are spelt in capitals. */
export const READ_BY_HUB =
  /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION|MCP|OPENAI|OPENROUTER|ANTHROPIC|OLLAMA|CODEX|CLAUDE|GEMINI|COPILOT|OPENCODE|XDG)_/i;
/** As in a shell, only a `#` after a space starts a comment. One straight after a quoted value does too. */
const LITERAL_HASH = /#(?<=\S#)(?<!^[^=\n]*=[ \t]*(?:"[^"\n]*"|'[^'\n]*')#)/gm;
/** A line, or all the lines of a quoted value. */
const ENTRY = /^[ \t]*(?:(?:export[ \t]+)?\w+[ \t]*=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`))?.*/gm;
/** How cmd, PowerShell and Bash's `declare` spell an assignment. */
const OTHER_SHELL = /^\s*(?:@?set\s+"(\w+=.*)"\s*$|(?:@?set\s+|\$env:|(?:declare|typeset)\s+-x\s+)(?=\w+\s*=))/i;
const WITHOUT_EQUALS = /^\s*(?:(?:setx?|setenv|export)\s+(?:-\w+\s+)*)?([A-Z]+_[A-Z_]+)[ \t]+[^\s=#:]/;
/** A value, or an item of a list, that starts like a path on Windows. */
const WINDOWS_PATH = /(?:^|[=,;])[\s"']*(?:[a-z]:|~|%\w+%|\.{1,2}|\\)\\/i;
const QUOTED_ITEMS = /^([^=#\n]+=[ \t]*)((?:(?:"[^"\n`]*"|'[^'\n`]*')[ \t]*,[ \t]*)+[^#\r\n`]*)/gm;

/**
 * The only escape is `\n` in double quotes, and not in a Windows path. dotenv has no option for that, so every other
 * backslash, and a `#` within a word, passes through it as a code that starts with a NUL, which
 * `decodeText` has ruled out.
 */
export function parseEnvText(text: string): Record<string, string> {
  const masked = text
    .replace(ENTRY, plainAssignment)
    .replace(LITERAL_HASH, '\0h')
    .replace(/.+/g, (line) => line.replace(WINDOWS_PATH.test(line) ? /\\/g : /\\(?!n)/g, '\0b'))
    // dotenv would take the outer quotes off `"/a","/b"`.
    .replace(QUOTED_ITEMS, (_, name: string, items: string) => `${name}\`${items.trim()}\``);
  const entries = Object.entries(parse(masked, { fast: true }));
  const unmask = (value: string): string => value.replaceAll('\0b', '\\').replaceAll('\0h', '#');
  return Object.fromEntries(entries.map(([name, value]) => [name, unmask(value)]));
}

/** dotenv passes over a line that it does not know, and the setting in it would be lost without a word. */
function plainAssignment(entry: string): string {
  const name = WITHOUT_EQUALS.exec(entry)?.[1];
  if (name === undefined || !READ_BY_HUB.test(name)) return entry.replace(OTHER_SHELL, '$1');
  throw new HubError('invalid_setting', `the line that sets ${name} has no "="`, `Write it as ${name}=value.`);
}
