import path, { type PlatformPath } from 'node:path';

const VARIABLE = /%[^%\\/]+%|\$\{?(?:env:)?[A-Za-z_][\w:]*\}?/;

/** What a person probably meant by a path that cannot be used, as a clause to add to the message. May be empty. */
export function whyNotAbsolute(typed: string, flavour: PlatformPath = path): string {
  const variable = VARIABLE.exec(typed)?.[0];
  if (variable !== undefined) return `: ${variable} is not expanded, so write the path out or start it with ~`;
  const separator = joinedBy(typed, flavour);
  return separator === undefined ? '' : `: separate paths with commas, not "${separator}"`;
}

/** The separator, if `typed` looks like several paths joined as in PATH. */
export function joinedBy(typed: string, flavour: PlatformPath = path): string | undefined {
  const separators = flavour.sep === '/' ? [':', ';'] : [';'];
  const isPath = (part: string): boolean => flavour.isAbsolute(part.trim()) || part.trim().startsWith('~');
  return separators.find((separator) => {
    const [first = '', ...rest] = typed.split(separator);
    return isPath(first) && rest.length > 0 && rest.every((part) => part.trim() === '' || isPath(part));
  });
}
