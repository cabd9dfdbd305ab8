import { createHash } from 'node:crypto';

const ID_DIGITS = 5;

interface Named {
  id?: string;
  file: string;
  title: string;
}

/**
 * Gives an id to each finding that has none. The id means nothing and is only handed on, since a reworded or moved
 * finding must keep it. It begins with a letter, so that no model takes it for a number.
 */
export function withIds<Finding extends Named>(
  findings: Finding[],
  reserved: Named[] = [],
): (Finding & { id: string })[] {
  const taken = new Set([...findings, ...reserved].map(({ id }) => id));
  const freeId = ({ file, title }: Named): string => {
    for (let attempt = 0; ; attempt++) {
      const id = `f${createHash('sha256').update(`${file}\0${title}\0${attempt}`).digest('hex').slice(0, ID_DIGITS)}`;
      if (!taken.has(id)) return id;
    }
  };
  return findings.map((finding) => {
    const id = finding.id || freeId(finding);
    taken.add(id);
    return { ...finding, id };
  });
}
