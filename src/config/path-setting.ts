import path, { type PlatformPath } from 'node:path';

const VARIABLE = /%\w[\w()]*%|\$\{?[A-Za-z_][\w:]*\}?/;

/** What a person probably meant by a path that leads nowhere, if it shows one of the usual mistakes. */
export function pathMistake(typed: string, flavour: PlatformPath = path): string | undefined {
  const variable = VARIABLE.exec(typed)?.[0];
  if (variable !== undefined) return `${variable} is not expanded, so write the path out or start it with ~`;
  const separator = (flavour.sep === '/' ? [':', ';'] : [';']).find((mark) => joinsPaths(typed.split(mark), flavour));
  return separator && `paths are separated by commas, and not by "${separator}"`;
}

function joinsPaths(parts: string[], flavour: PlatformPath): boolean {
  const isPath = (part: string): boolean => flavour.isAbsolute(part) || part.startsWith('~');
  const [first = '', ...rest] = parts.map((part) => part.replace(/^[\s"']+/, ''));
  return isPath(first) && rest.length > 0 && rest.every((part) => part === '' || isPath(part));
}
