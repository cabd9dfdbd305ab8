import { lstatSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { realPath, toPosix } from '../../common/paths.js';
import { isVirtualEnvironment } from './python-environments.js';

// Installers write the project's absolute path into a few kinds of files. In a copy, those would run the original's code.

/** The shims of pnpm and Yarn, and the list of projects by which pnpm tells whether it must install again. */
const OF_NODE = /(?:^|\/)node_modules\/(?:\.bin\/[^/]+|\.modules\.yaml|\.pnpm-workspace-state[^/]*)$/;
/** Editable installs, as pip, uv and each build backend record them. */
const OF_SITE = /\/site-packages\/(?:[^/]*(?:\.pth|\.egg-link|editable[^/]*\.py)|[^/]+\/direct_url\.json)$/;
/** The first group is the virtual environment, if it is one. */
const OF_ENVIRONMENT = /^(.*)\/(?:(?:bin|Scripts)\/[^/]+|pyvenv\.cfg)$/;

const MAX_BYTES = 1024 * 1024;
const FILES_BETWEEN_PAUSES = 100;
/** Older kernels cut a `#!` line off after this many bytes. */
const MAX_SHEBANG = 127;
const ABSOLUTE_PATH = /(?<=^|["'=:!\s]|file:\/\/)\/[^/\n"':][^\n"':]*/gm;

export interface Relocation {
  /** The files whose text now names `to`. */
  rewritten: string[];
  /** Programs for Windows that would start the original's Python, and cannot be rewritten. */
  removed: string[];
}

/** Makes those of `files` in `to` that an installer tied to `from` name `to` instead. They are freshly copied. */
export async function relocate(from: string, to: string, files: string[], signal?: AbortSignal): Promise<Relocation> {
  const relocation: Relocation = { rewritten: [], removed: [] };
  const replacePaths = pathReplacer(from, to);
  const isOfEnvironment = (path: string): boolean => {
    const folder = OF_ENVIRONMENT.exec(path)?.[1];
    return folder !== undefined && isVirtualEnvironment(join(from, folder));
  };
  const candidates = files.filter((path) => OF_NODE.test(path) || OF_SITE.test(path) || isOfEnvironment(path));

  for (const [index, path] of candidates.entries()) {
    if (index % FILES_BETWEEN_PAUSES === 0) await yieldToEventLoop(undefined, { signal });
    const file = join(to, path);
    const stats = lstatSync(file);
    if (!stats.isFile() || stats.size > MAX_BYTES) continue;
    const bytes = readFileSync(file);
    if (path.endsWith('.exe') && bytes.includes(join(from, posix.dirname(path), 'python'))) {
      rmSync(file);
      relocation.removed.push(path);
    }
    const text = bytes.toString();
    // A wheel's install is a snapshot of the original, and its record is what tells so.
    if (text.includes('\0') || (path.endsWith('/direct_url.json') && !/"editable":\s*true/.test(text))) continue;
    const replaced = replacePaths(text, /\/\.?bin\/[^/]+$/.test(path));
    if (replaced === text) continue;
    // The file may be read-only.
    rmSync(file);
    writeFileSync(file, withUsableShebang(replaced, to), { mode: stats.mode });
    removeCompiled(to, path, files);
    relocation.rewritten.push(path);
  }
  return relocation;
}

/** Makes the function that replaces each spelling of `from` in a text: plain, escaped, as a URL or through a link. */
function pathReplacer(from: string, to: string): (text: string, isScript: boolean) => string {
  const escaped = (path: string): string => JSON.stringify(path).slice(1, -1);
  const asUrl = (path: string): string => pathToFileURL(path).href;
  const spellings = new Map([asUrl, escaped, toPosix, String].map((spell) => [spell(from), spell(to)]));
  const seen = new Set<string>();

  return (text, isScript) => {
    for (const [path] of text.matchAll(ABSOLUTE_PATH)) {
      for (let folder = path.trimEnd(); folder !== '/' && !seen.has(folder); folder = posix.dirname(folder)) {
        seen.add(folder);
        if (!folder.startsWith(`${from}/`) && realPath(folder) === from) spellings.set(folder.replace(/\/$/, ''), to);
      }
    }
    const choices = [...spellings.keys()]
      .sort((a, b) => b.length - a.length)
      .map((spelling) => spelling.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
    const pattern = new RegExp(String.raw`(?<![\w.-])(?:${choices.join('|')})(?=[/\\"':;)\r\n]|$)`, 'g');
    return text.replace(pattern, (found, offset: number) => {
      const target = spellings.get(found) ?? found;
      // A script leaves a path bare if it has no space, and the state folder on macOS has one.
      const isBare = isScript && /[^!][= ]$/.test(text.slice(Math.max(offset - 2, 0), offset));
      return isBare && target.includes(' ') ? `"${target}"` : target;
    });
  };
}

/** A `#!` line can hold neither a space nor a long path. This is what pip writes then, which sh and Python both read. */
function withUsableShebang(text: string, to: string): string {
  const [line = ''] = text.split('\n', 1);
  if (!line.startsWith(`#!${to}`) || (Buffer.byteLength(line) <= MAX_SHEBANG && !to.includes(' '))) return text;
  const [rest = '', ...options] = line.slice(`#!${to}`.length).split(/ (?=-)/);
  const words = [`"${to}${rest}"`, ...options, '"$0" "$@"'];
  return `#!/bin/sh\n'''exec' ${words.join(' ')}\n' '''${text.slice(line.length)}`;
}

/** Python may load a compiled module without a look at its source. */
function removeCompiled(root: string, path: string, copied: string[]): void {
  if (!path.endsWith('.py')) return;
  const start = `${posix.dirname(path)}/__pycache__/${posix.basename(path, 'py')}`;
  for (const compiled of copied.filter((each) => each.startsWith(start))) rmSync(join(root, compiled));
}
