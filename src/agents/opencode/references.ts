import { resolve } from 'node:path';
import { readText } from '../../common/files.js';
import { expandHome } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';

// OpenCode replaces each `{env:NAME}` in the text of its config, then each `{file:PATH}`, and only then parses it.

const VARIABLE = /\{env:([^{}]+)\}/g;
const FILE_REFERENCE = /\{file:((?:\{env:[^{}]+\}|[^}])+)\}/g;
/** A comment, a string, or a reference outside any. */
const PIECE = /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|(\{(?:env|file):(?:\{env:[^{}\n]*\}|[^{}\n])*\})/g;

export function expandVariables(text: string, env: Env): string {
  return text.replace(VARIABLE, (_, name: string) => env[name] ?? '');
}

export function variablesNamedIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].flatMap(([, name]) => name ?? []);
}

/** Replaces each file reference by what `replace` makes of its absolute path. */
export function mapFileReferences(text: string, base: string, env: Env, replace: (path: string) => string): string {
  return text.replace(FILE_REFERENCE, (_, file: string) =>
    replace(resolve(base, expandHome(expandVariables(file, env)))),
  );
}

/** Replaces the references that stand outside any string, and so keep the text from being parsed. */
export function mapBareReferences(text: string, replace: (reference: string) => string): string {
  return text.replace(PIECE, (piece, reference?: string) => (reference === undefined ? piece : replace(reference)));
}

/** Config that can be parsed. References inside strings are left to OpenCode, so that no copy of it holds a key. */
export function expandBareReferences(text: string, base: string, env: Env): string {
  return mapBareReferences(text, (reference) =>
    mapFileReferences(expandVariables(reference, env), base, env, (path) => readText(path)?.trim() ?? ''),
  );
}
