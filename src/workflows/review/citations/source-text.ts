/** A run of lines, counted from 1. */
export interface LineRange {
  first: number;
  last: number;
}

/** One version of a file, searchable without regard to white space or to how its lines were wrapped. */
export class SourceText {
  private readonly compact: string;
  /** Where each line begins in `compact`. */
  private readonly starts: number[] = [];

  constructor(readonly lines: readonly string[]) {
    let length = 0;
    this.compact = lines
      .map((line) => {
        const text = withoutSpace(line);
        this.starts.push(length);
        length += text.length;
        return text;
      })
      .join('');
  }

  /** The match that is nearest to `line`. The pieces, which hold no white space, must come in order. */
  find([piece = '', ...rest]: readonly string[], line: number): LineRange | undefined {
    const from = this.starts[line - 1] ?? this.compact.length;
    const ranges = [this.compact.indexOf(piece, from), this.compact.lastIndexOf(piece, from - 1)].flatMap((start) => {
      const end = rest.reduce((at, next) => this.endOf(next, at), this.endOf(piece, start));
      return end < 0 ? [] : { first: this.lineAt(start), last: this.lineAt(end - 1) };
    });
    return ranges.sort((a, b) => distance(a, line) - distance(b, line))[0];
  }

  count(piece: string): number {
    let count = 0;
    for (let at = this.endOf(piece, 0); at >= 0; at = this.endOf(piece, at)) count++;
    return count;
  }

  private endOf(piece: string, from: number): number {
    const start = from < 0 ? -1 : this.compact.indexOf(piece, from);
    return start < 0 ? -1 : start + piece.length;
  }

  private lineAt(offset: number): number {
    return this.starts.findLastIndex((start) => start <= offset) + 1;
  }
}

export function withoutSpace(text: string): string {
  return text.replace(/\s+/g, '');
}

export function distance({ first, last }: LineRange, line: number): number {
  return Math.max(first - line, line - last, 0);
}
