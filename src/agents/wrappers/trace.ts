import { statSync } from 'node:fs';
import { basename, dirname, isAbsolute, resolve } from 'node:path';
import { realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { findProgram, isProgram, pathFolders } from '../../process/find-program.js';
import { nativeCodex } from '../codex/native.js';
import { packageShimTarget } from './package-shim.js';
import { readProgram, type ProgramFile } from './program-file.js';
import { FORWARDS_ARGUMENTS, knownPart, shellCommands, sourcedFile } from './shell-script.js';
import { asManager, managedProgram, managerOf } from './version-manager.js';

const MAX_FILES = 64;
const QUOTED_PATH = /(?<=["'`\0])(?:file:\/\/)?(\/[^"'`\0\n]+)(?=["'`\0])/g;
const STARTS_WITH_OWN_ARGUMENTS = /\b(?:spawn|exec|run|call)\w*\([^;]{0,400}argv/;
const SYSTEM_PROGRAM = /^(?:\/usr)?\/s?bin\//;

export interface Trace {
  /** The programs that may be started, the first one included, by the paths under which they are. */
  programs: Map<string, ProgramFile['kind']>;
  /** Other files that a script names, such as one that it takes variables from. */
  inputs: Set<string>;
  /** Where the programs lie that a version manager's shim would lead to. */
  managedFolders: Set<string>;
  /** The first program hands its work on to another. */
  isWrapper: boolean;
}

/** Follows a program through every script, shim and launcher that it names. None of them is run. */
export function traceProgram(start: string, env: Env): Trace {
  const programs: Trace['programs'] = new Map();
  const inputs = new Set<string>();
  const managedFolders = new Set<string>();
  const isFull = (): boolean => programs.size + inputs.size >= MAX_FILES;

  function follow(path: string): void {
    const real = realPath(path);
    if (real === undefined || programs.has(path) || isFull()) return;
    const file = readProgram(real);
    programs.set(path, file.kind);
    // A wrapper that calls a manager by its own name has it start the CLI.
    const called = asManager(path);
    const manager = called ?? managerOf(path, env);
    if (manager) {
      const managed = managedProgram(manager, called ? start : path, env);
      if (managed === undefined) return;
      if (!called) managedFolders.add(dirname(managed));
      follow(managed);
      return;
    }
    const [interpreter = '', ...options] = /^#!\s*(.*)/.exec(file.text)?.[1]?.trim().split(/\s+/) ?? [];
    followName(interpreter, []);
    if (basename(interpreter) === 'env')
      followName(options.find((word) => !word.startsWith('-')) ?? '', pathFolders(env));

    const target = packageShimTarget(real, file) ?? nativeCodex(real);
    if (target !== undefined) follow(target);
    else if (file.kind === 'shell') followScript(path, file.text);
    else if (!isInPackage(real)) for (const [, named = ''] of file.text.matchAll(QUOTED_PATH)) followName(named, []);
  }

  function followName(name: string, folders: string[], { evenOfSystem = false } = {}): void {
    const path = isAbsolute(name) ? resolve(name) : /^[\w.-]+$/.test(name) ? findProgram(name, folders) : undefined;
    if (path === undefined || !(isProgram(path) || (/\.[cm]?js$/.test(path) && isFile(path)))) return;
    if (evenOfSystem || !SYSTEM_PROGRAM.test(realPathOrGiven(path))) follow(path);
  }

  function followScript(script: string, text: string): void {
    for (const command of shellCommands(script, text, env)) {
      const { words, assignments, forwardsArguments, folders } = command;
      const isSourced = sourcedFile(command) !== undefined;
      for (const word of [...words, ...assignments.map(({ value }) => knownPart(value))]) {
        // A wrapper that has the CLI's name looks for the next program of that name.
        if (word === basename(start)) for (const folder of folders) followName(word, [folder], { evenOfSystem: true });
        if (!isSourced) {
          const mayBeName = forwardsArguments || word === words[0];
          followName(word, mayBeName ? folders : [], { evenOfSystem: forwardsArguments });
        }
        const path = resolve(word);
        if (!isAbsolute(word) || !isFile(path) || inputs.has(path) || isFull()) continue;
        if (!isSourced && (isProgram(path) || programs.has(path))) continue;
        inputs.add(path);
      }
    }
  }

  follow(start);
  return { programs, inputs, managedFolders, isWrapper: startsAnotherProgram(realPathOrGiven(start)) };
}

export function startsAnotherProgram(program: string): boolean {
  const { kind, text } = readProgram(program);
  if (kind === 'shell') return FORWARDS_ARGUMENTS.test(text);
  // A package's launcher is replaced along with what it starts.
  return kind === 'compiled' || (!isInPackage(program) && STARTS_WITH_OWN_ARGUMENTS.test(text));
}

function isInPackage(path: string): boolean {
  return /[\\/]node_modules[\\/]/.test(path);
}

function isFile(path: string): boolean {
  const real = realPath(path);
  return real !== undefined && statSync(real, { throwIfNoEntry: false })?.isFile() === true;
}
