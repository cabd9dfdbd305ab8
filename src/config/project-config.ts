// The repository is untrusted, so its file can name only what is read here, and none of that widens access.
import { lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { holdsSecrets } from '../common/secret-files.js';
import { oneLine } from '../common/text.js';
import { nearestName } from './nearest-name.js';
import { brokenConfig, isTable, isTextList, readTomlText, TomlFile, type TomlEntry } from './toml-file.js';

export const PROJECT_CONFIG_NAME = '.agent-hub.toml';
const KEYS = ['setup', 'check', 'tests', 'include', 'review.exclude'] as const;
const MAX_WARNINGS = 20;

export type ProjectKey = (typeof KEYS)[number];

export interface ProjectConfig {
  setup?: string;
  check: string[];
  tests?: string[];
  /** Paths from the repository's top, with forward slashes. What lies below them has not been looked at. */
  include: string[];
  review: { exclude: string[] };
  warnings: string[];
}

export interface ProjectFile {
  config: ProjectConfig;
  /** The line of each key that the file sets. */
  lines: Map<ProjectKey, number>;
}

/** Reads text that need not be on disk, so it cannot tell which paths are links. Throws `invalid_setting`. */
export function parseProjectConfig(text: string, fileName: string): ProjectConfig {
  return interpret(new TomlFile(text, fileName), () => false).config;
}

/** The file at the top of the repository `root`, or the defaults if there is none. Throws `invalid_setting`. */
export function readProjectConfig(root: string): ProjectConfig {
  return readProjectFile(root).config;
}

export function readProjectFile(root: string): ProjectFile {
  const file = join(root, PROJECT_CONFIG_NAME);
  if (isLink(file)) throw brokenConfig(`${file} is a link, and must be a regular file.`);
  const text = readTomlText(file, { followLink: false }) ?? '';
  return interpret(new TomlFile(text, file), (path) => passesLink(root, path));
}

function interpret(file: TomlFile, isLinked: (path: string) => boolean): ProjectFile {
  const config: ProjectConfig = { check: [], include: [], review: { exclude: [] }, warnings: [] };
  const lines = new Map<ProjectKey, number>();
  const invalid = (entry: TomlEntry, expected: string): Error =>
    brokenConfig(`${file.describe(entry)} is not valid: expected ${expected}.`);
  const texts = (entry: TomlEntry): string[] => {
    const items: unknown = typeof entry.value === 'string' ? [entry.value] : entry.value;
    if (!isTextList(items) || items.some((item) => item.includes('\0')))
      throw invalid(entry, 'text in quotes, or a list of such');
    return items.map((item) => item.trim()).filter(Boolean);
  };
  const includable = (entry: TomlEntry, typed: string): string[] => {
    const path = posix.normalize(typed.replaceAll('\\', '/')).replace(/(?<=[^/])\/$/, '');
    const reason = whyNotIncluded(path) ?? (isLinked(path) ? 'it is a link or lies behind one' : undefined);
    if (reason) config.warnings.push(`${file.describe(entry)} "${oneLine(typed, 80)}" is ignored: ${reason}.`);
    return reason ? [] : [path];
  };

  for (const entry of namedEntries(file)) {
    const key = KEYS.find((known) => known === entry.key);
    if (key === undefined) {
      const meant = nearestName(entry.key, KEYS, 2);
      const question = meant ? ` Did you mean ${meant}?` : '';
      config.warnings.push(`${file.describe(entry)} is ignored: a project may set only ${KEYS.join(', ')}.${question}`);
      continue;
    }
    if (lines.has(key)) throw brokenConfig(`${file.describe(entry)} is already set on line ${lines.get(key) ?? 1}.`);
    lines.set(key, entry.line);
    if (key === 'setup') {
      if (typeof entry.value !== 'string') throw invalid(entry, 'one command line in quotes');
      [config.setup] = texts(entry);
    } else if (key === 'include')
      config.include = [...new Set(texts(entry).flatMap((typed) => includable(entry, typed)))];
    else if (key === 'review.exclude') config.review.exclude = texts(entry);
    else config[key] = texts(entry);
  }
  const more = config.warnings.splice(MAX_WARNINGS).length;
  if (more > 0) config.warnings.push(`${file.name}: ${more} more keys or paths are ignored.`);
  return { config, lines };
}

function namedEntries(file: TomlFile): TomlEntry[] {
  return file
    .entries()
    .flatMap((entry) =>
      entry.key === 'review' && isTable(entry.value)
        ? file.entries(entry).map((inner) => ({ ...inner, key: `review.${inner.key}` }))
        : [entry],
    );
}

function whyNotIncluded(path: string): string | undefined {
  if (/^(?:\/|~(?:\/|$)|[a-z]:|\.\.?(?:\/|$))/i.test(path)) return "it is not a path below the repository's top";
  const parts = path.split('/');
  if (parts.some((part) => /^\.git[. ]*$/i.test(part))) return "it is git's own folder";
  return holdsSecrets(path) || parts.some(holdsSecrets) ? 'it has the name of a file with secrets' : undefined;
}

function passesLink(root: string, path: string): boolean {
  let current = root;
  for (const part of path.split('/')) {
    current = join(current, part);
    const linked = isLink(current);
    if (linked !== false) return linked === true;
  }
  return false;
}

/** Undefined if nothing can be reached at that path. */
function isLink(path: string): boolean | undefined {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return undefined;
  }
}
