import { holdsSecrets } from '../../../common/secret-files.js';
import { findBlobs, readBlobs, type Blob } from '../../../git/blobs.js';
import { SUBMODULE_MODE } from '../../../git/modes.js';
import type { Redact } from '../../../policy/redact.js';
import { filteredNames, sidesOf, type Withheld } from '../change/changed-files.js';
import { isNotebook, maxBytesOf, withPlainSource } from '../change/notebook.js';
import { withinReadBudget } from '../change/read-budget.js';
import type { Change } from '../change/with-change.js';
import { redactLines } from '../redact-lines.js';
import type { CitedFile, ReviewedCode } from './check.js';
import type { FileVersions } from './locate-quote.js';
import { SourceText } from './source-text.js';

interface StoredFile {
  name: string;
  before?: Blob & { mode?: string };
  after?: Blob & { mode?: string };
  withheld?: Withheld;
}

/** Reads cited files from the change's git objects and never from the disk, so no path or symlink leads elsewhere. */
export function reviewedCode(change: Change, redact: Redact): ReviewedCode {
  const { cwd, prefix, files } = change;
  return {
    cwd,
    prefix,
    changed: files.map(({ name }) => name),
    redact,
    read: (names) => readFiles(change, names, redact),
  };
}

async function readFiles(change: Change, names: string[], redact: Redact): Promise<Map<string, CitedFile>> {
  const found = await findFiles(change, names);
  const textFiles = [...new Set(found.values())].filter(
    (file) => !file.withheld && sidesOf(file).every(({ mode }) => mode !== SUBMODULE_MODE),
  );
  const readable = withinReadBudget(textFiles, (file) => sidesOf(file).map(({ size }) => size), maxBytesOf);
  const texts = await readBlobs(change.git, readable.flatMap(sidesOf));
  const read = (file: StoredFile): Omit<CitedFile, 'file'> => {
    const textOf = ({ id }: Blob): string => (isNotebook(file) ? withPlainSource : String)(texts.get(id) ?? '');
    const [before, after] = [file.before, file.after].map((side) => side && redactLines(redact, textOf(side)));
    const versionsOf = (form: 'raw' | 'lines'): FileVersions => ({
      before: before && new SourceText(before[form]),
      after: after && new SourceText(after[form]),
      isNotebook: isNotebook(file),
    });
    const secrets = sidesOf({ before, after }).flatMap((side) => side.secrets);
    return {
      versions: versionsOf('lines'),
      ...(secrets.length > 0 && { raw: { versions: versionsOf('raw'), secrets } }),
    };
  };
  const versions = new Map(
    readable
      .filter((file) => sidesOf(file).every(({ id }) => !texts.get(id)?.includes('\0')))
      .map((file) => [file, read(file)]),
  );
  return new Map([...found].map(([name, file]) => [name, { file: file.name, ...versions.get(file) }]));
}

async function findFiles({ git, tree, prefix, files }: Change, names: string[]): Promise<Map<string, StoredFile>> {
  const changed = new Map<string, StoredFile>();
  for (const file of files) if (file.before) changed.set(file.before.name, file);
  for (const file of files) changed.set(file.name, file);

  const objectName = (name: string): string => `${tree}:${prefix}${name}`;
  const others = names.filter((name) => !changed.has(name)).map(objectName);
  const blobs = await findBlobs(
    git,
    others.filter((name) => !/\p{Cc}/u.test(name)),
  );
  const filtered = await filteredNames(
    git,
    prefix,
    names.filter((name) => blobs.has(objectName(name))),
    [tree],
  );
  const withheld = (name: string): Withheld | undefined =>
    holdsSecrets(prefix + name) ? 'secret' : filtered.has(name) ? 'filtered' : undefined;
  return new Map(
    names.flatMap((name) => {
      const after = blobs.get(objectName(name));
      const file = changed.get(name) ?? (after && { name, after, withheld: withheld(name) });
      return file ? [[name, file] as const] : [];
    }),
  );
}
