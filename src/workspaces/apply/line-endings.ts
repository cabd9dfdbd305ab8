import { readFileSync, statSync } from 'node:fs';
import { findRepository } from '../../git/repository.js';
import { splitNul } from '../../git/run-git.js';
import { absolutePath, type BytePath } from '../byte-path.js';
import type { Edit, FileVersion } from '../edits.js';
import type { Checkout, Contents } from './contents.js';

// With core.autocrlf or a `text` attribute, a checkout or a stash rewrites a file's line endings, which is no edit.

const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** `edit` in the line endings that the user's file has now, if git may have converted those since the edit began. */
export async function inPresentLineEndings(checkout: Checkout, present: FileVersion, edit: Edit): Promise<Edit> {
  const { contents } = checkout;
  const { before, after } = edit;
  if (!before || before.id === present.id) return edit;
  const [now, then] = [present, before].map((version) => lineEndingOf(readText(contents, version) ?? ''));
  if (!now || !then || now === then || !(await isConvertedByGit(checkout, present.path))) return edit;

  const convert = async (version: FileVersion): Promise<FileVersion> => {
    const text = readText(contents, version)?.replace(/\r?\n/g, now);
    return text === undefined
      ? version
      : { ...version, id: await contents.addBytes(Buffer.from(text, 'latin1'), version.id) };
  };
  return { before: await convert(before), after: after && (await convert(after)) };
}

/** Undefined for a link, a binary file and a huge one. */
function readText(contents: Contents, { id, link }: FileVersion): string | undefined {
  if (link || statSync(contents.fileOf(id)).size > MAX_TEXT_BYTES) return undefined;
  const text = readFileSync(contents.fileOf(id), 'latin1');
  return text.includes('\0') ? undefined : text;
}

/** Undefined for a text with both endings, or with none. */
function lineEndingOf(text: string): string | undefined {
  const [hasCrlf, hasLf] = [text.includes('\r\n'), /(?<!\r)\n/.test(text)];
  return hasCrlf === hasLf ? undefined : hasCrlf ? '\r\n' : '\n';
}

async function isConvertedByGit({ cwd, call }: Checkout, path: BytePath): Promise<boolean> {
  const repository = await findRepository(cwd, call);
  if (!repository) return false;
  const input = Buffer.concat([absolutePath(cwd, path), Buffer.of(0)]);
  const [, , text, , , eol] = splitNul(
    (await repository.git(['check-attr', '-z', '--stdin', 'text', 'eol'], { input })).stdout,
  );
  if (text === 'unset') return false;
  return (
    text !== 'unspecified' ||
    eol !== 'unspecified' ||
    /^(?:true|yes|on|1|input)$/i.test(repository.config['core.autocrlf'] ?? '')
  );
}
