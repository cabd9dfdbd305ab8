import { closeSync, openSync, readSync, statSync } from 'node:fs';

/** No shim or wrapper is this long, and every CLI's own binary is longer. */
const MAX_WRAPPER_BYTES = 20_000_000;
const READ_BYTES = 256 * 1024;

export interface ProgramFile {
  /** `compiled` is a binary too small to be a CLI itself, and `binary` any other. */
  kind: 'node' | 'shell' | 'windows_script' | 'other_script' | 'compiled' | 'binary';
  /** The start of the file. Empty for a `binary`. */
  text: string;
}

/** Tells what sort of program a real path is. */
export function readProgram(file: string): ProgramFile {
  const text = readStart(file);
  if (/\.[cm]?js$/i.test(file) || /^#!.*\bnode\r?\n/.test(text ?? '')) return { kind: 'node', text: text ?? '' };
  if (text === undefined) return { kind: 'binary', text: '' };
  if (/\.(?:cmd|bat|ps1)$/i.test(file)) return { kind: 'windows_script', text };
  if (/^#!.*\b(?:ba|da|k|z|fi)?sh\b/.test(text)) return { kind: 'shell', text };
  if (text.startsWith('#!')) return { kind: 'other_script', text };
  return { kind: text.includes('\0') ? 'compiled' : 'shell', text };
}

function readStart(file: string): string | undefined {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size >= MAX_WRAPPER_BYTES) return undefined;
    const start = Buffer.alloc(Math.min(stats.size, READ_BYTES));
    const descriptor = openSync(file, 'r');
    try {
      readSync(descriptor, start);
    } finally {
      closeSync(descriptor);
    }
    return start.toString();
  } catch {
    return undefined; // Starting it will say what is wrong.
  }
}
