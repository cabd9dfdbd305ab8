import { lstatSync, statSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listDirectory, readText } from '../../common/files.js';
import { ancestors, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { SignInLimits } from './limits.js';
import { pathsInShellScript, pathsNamedIn } from './named-paths.js';

const DEVICES = ['/dev', '/proc', '/sys'];
const SHELL_LINE = /^#!.*\b(?:ba|da|z|k)?sh\b/;
const MAX_DEPTH = 3;
const MAX_FILES_READ = 100;
const MAX_TEXT_BYTES = 128 * 1024;
/** What a program in a `bin` folder loads. The folder above may hold another tool's login, as `~/.cargo` does. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'pyvenv.cfg'];

interface Entry {
  real: string;
  stats: Stats;
  /** It lies in the project, or the way to it leads through there. */
  viaProject: boolean;
}

/** Collects paths that exist, and the paths that the small text files among them name. */
export class FileSearch {
  readonly found = new Set<string>();
  readonly withheld = new Set<string>();
  /** Files of the project that name further paths. */
  readonly unfollowed = new Set<string>();
  private readonly read = new Set<string>();
  private readonly env: Env;
  private readonly limits: SignInLimits;

  constructor(env: Env, limits: SignInLimits) {
    this.env = env;
    this.limits = limits;
  }

  mayOpen(path: string): boolean {
    const entry = this.inspect(path);
    return entry !== undefined && !entry.viaProject && !this.limits.isTooWide(entry.real);
  }

  takeFiles(paths: string[]): void {
    for (const path of paths) {
      const entry = this.inspect(path);
      if (entry?.stats.isFile() && !this.leavesProject(entry)) this.found.add(path);
    }
  }

  follow(paths: string[], depth = 0): void {
    const further = paths.flatMap((path) => {
      const entry = this.inspect(path);
      if (!entry) return [];
      const { real, stats } = entry;
      const isOpened = stats.isFile() || (stats.isDirectory() && !this.limits.isTooWide(real));
      (isOpened && !this.leavesProject(entry) ? this.found : this.withheld).add(path);
      if (entry.viaProject) {
        if (stats.isFile() && !this.leavesProject(entry) && this.namedIn(real, stats).length > 0)
          this.unfollowed.add(path);
        return [];
      }
      // A folder of certificates is one of links, which may lead anywhere.
      if (isOpened && stats.isDirectory()) this.takeFiles(linksIn(path));
      if (!stats.isFile()) return [];
      for (const folder of foldersAround(real, stats)) if (this.mayOpen(folder)) this.found.add(folder);
      return depth < MAX_DEPTH ? this.namedIn(real, stats) : [];
    });
    if (further.length > 0) this.follow(further, depth + 1);
  }

  private leavesProject({ real, viaProject }: Entry): boolean {
    return viaProject && !this.limits.isInProject(real);
  }

  private namedIn(real: string, { size }: Stats): string[] {
    if (size > MAX_TEXT_BYTES || this.read.has(real) || this.read.size >= MAX_FILES_READ) return [];
    this.read.add(real);
    const text = readText(real) ?? '';
    if (text.includes('\0')) return [];
    const isShellScript = SHELL_LINE.test(text) || real.endsWith('.sh');
    return [...pathsNamedIn(text, this.env), ...(isShellScript ? pathsInShellScript(text, this.env, real) : [])];
  }

  private inspect(path: string): Entry | undefined {
    const real = realPath(path);
    if (real === undefined || DEVICES.some((folder) => isInside(folder, real))) return undefined;
    const stats = statSync(real, { throwIfNoEntry: false });
    const viaProject = ancestors(path).some((place) => this.limits.isInProject(realPathOrGiven(place)));
    return stats && { real, stats, viaProject };
  }
}

function linksIn(folder: string): string[] {
  const entries = listDirectory(folder).map((name) => join(folder, name));
  return entries.filter((entry) => realPath(entry) !== undefined && lstatSync(entry).isSymbolicLink());
}

/** A program or a script needs the files that were installed with it. */
function foldersAround(file: string, { mode }: Stats): string[] {
  if ((mode & 0o111) === 0 && !/\.(?:[cm]?js|py|rb|sh)$/.test(file)) return [];
  const folder = dirname(file);
  const packages = ancestors(file).findLast((each) => basename(each) === 'node_modules');
  const beside = basename(folder) === 'bin' ? BESIDE_BIN.map((name) => join(dirname(folder), name)) : [];
  return [packages ?? folder, ...beside];
}
