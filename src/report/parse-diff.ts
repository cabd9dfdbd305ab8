export interface CodeLine {
  kind: 'same' | 'added' | 'removed' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface FileDiff {
  name: string;
  lines: CodeLine[];
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
const NAME = /^(?:\+\+\+ "?b\/|--- "?a\/|(?:rename|copy) to "?)(.*?)"?\t?$/;
const NOTE = /^(?:new file|deleted file|old mode|new mode|rename from|copy from|Binary files|GIT binary patch)/;

/** Splits git's unified diff into files, and numbers their lines. */
export function parseDiff(diff: string): FileDiff[] {
  return diff
    .split(/(?<=^|\n)diff --git /)
    .slice(1)
    .map(parseFile);
}

function parseFile(section: string): FileDiff {
  const [header = '', ...rows] = section.split(/\r?\n/);
  // Without a rename, the header is the same name twice.
  let name = header.slice(Math.ceil(header.length / 2)).replace(/^"?b\/|"$/g, '');
  let next: { before: number; after: number } | undefined;
  const lines: CodeLine[] = [];
  for (const row of rows) {
    const hunk = HUNK.exec(row);
    const text = row.slice(1);
    if (hunk) {
      next = { before: Number(hunk[1]), after: Number(hunk[2]) };
      lines.push({ kind: 'note', text: row });
    } else if (!next) {
      name = NAME.exec(row)?.[1] ?? name;
      if (NOTE.test(row)) lines.push({ kind: 'note', text: row });
    } else if (row.startsWith('+')) lines.push({ kind: 'added', text, after: next.after++ });
    else if (row.startsWith('-')) lines.push({ kind: 'removed', text, before: next.before++ });
    else if (row.startsWith(' ')) lines.push({ kind: 'same', text, before: next.before++, after: next.after++ });
    else if (row) lines.push({ kind: 'note', text: row });
  }
  return { name: unescapeName(name), lines };
}

/** Git writes the bytes of a name that are not ASCII in octal. */
function unescapeName(name: string): string {
  const toByte = (octal: string): number => parseInt(octal, 8);
  return name.replace(/\\(["\\])|(?:\\[0-7]{3})+/g, (run, literal?: string) => {
    return literal ?? Buffer.from(run.split('\\').slice(1).map(toByte)).toString();
  });
}
