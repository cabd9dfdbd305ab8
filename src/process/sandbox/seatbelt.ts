import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isFolder } from '../../common/files.js';
import { ancestors, isBelow, realPath } from '../../common/paths.js';
import type { Access, Sandbox } from './access.js';
import { writeRules } from './write-rules.js';

const PROGRAM = '/usr/bin/sandbox-exec';
const USER_DATA = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders'];
const KEYCHAIN_FILES = ['Library/Keychains', 'Library/Preferences/com.apple.security.plist'];
const DEVICES = ['null', 'zero', 'tty', 'ptmx', 'dtracehelper', 'stdout', 'stderr'];

/** The ways to change a file without writing to it, or to have a program outside the sandbox do so. */
const NO_DETOURS = [
  '(deny appleevent-send lsopen job-creation user-preference-write)',
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS work on a file that is open only for reading.
  '(deny system-fcntl (fcntl-command 80 110))',
  '(deny signal)',
  '(allow signal (target same-sandbox))',
];
/** A terminal has this extension if it was opened inside the sandbox. The user's others lie in /dev too. */
const OWN_DEVICES = [
  ...DEVICES.map((name) => `(literal "/dev/${name}")`),
  '(subpath "/dev/fd")',
  '(require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty"))',
];
/** Every use of the Keychain takes a lock in the user's cache folder. Without it, a stored login is not found. */
const KEYCHAIN_LOCKS = '(regex #"^/private/var/folders/[^/]+/[^/]+/C/mds(/|$)")';

/** Makes the rules that give each of `paths`, or all that lies below it, an action such as `deny file-write*`. */
type RuleMaker = (action: string, filter: 'literal' | 'subpath', paths: string[]) => string[];

/** macOS `sandbox-exec`. The last matching rule wins. Paths go in as parameters, so none can break out of the profile. */
export const seatbelt: Sandbox = {
  name: 'sandbox-exec',
  program: PROGRAM,
  prefix(access, cwd) {
    const names = new Map<string, string>();
    const rules: RuleMaker = (action, filter, paths) =>
      [...new Set(paths)].map((path) => {
        if (!names.has(path)) names.set(path, `P${names.size}`);
        return `(${action} (${filter} (param "${names.get(path)}")))`;
      });
    const profile = [
      '(version 1)',
      '(allow default)',
      ...NO_DETOURS,
      ...readingRules(access, cwd, rules),
      ...writingRules(access, rules),
    ];
    const definitions = [...names].flatMap(([path, name]) => ['-D', `${name}=${path}`]);
    return [PROGRAM, ...definitions, '-p', profile.join('\n'), '--'];
  },
};

function readingRules(access: Access, cwd: string, rules: RuleMaker): string[] {
  const keychain = KEYCHAIN_FILES.map((path) => join(homedir(), path));
  const shown = realPaths([...access.readable, ...access.writable, ...keychain]);
  // OpenCode and Claude Code run on Bun, which opens every folder above one that it works in.
  const above = [...realPaths([cwd]), ...shown].flatMap(ancestors);
  const confinement = (): string[] => [
    ...rules('deny file-read-data', 'subpath', realPaths([...USER_DATA, homedir()])),
    ...rules('allow file-read-data', 'subpath', shown),
    ...rules('allow file-read-data', 'literal', above),
    `(allow file-read-data ${KEYCHAIN_LOCKS})`,
  ];
  const concealment = (folder: string): string[] => {
    const kept = shown.filter((path) => isBelow(folder, path));
    return [
      ...rules('deny file-read-data', 'subpath', [folder]),
      ...rules('allow file-read-data', 'subpath', kept),
      ...rules('allow file-read-data', 'literal', kept.flatMap(ancestors)),
    ];
  };
  return [
    ...(access.confineReads ? confinement() : []),
    ...realPaths(access.concealed === undefined ? [] : [access.concealed]).flatMap(concealment),
    ...rules('deny file-read-data', 'subpath', realPaths(access.hidden)),
  ];
}

function writingRules(access: Access, rules: RuleMaker): string[] {
  const resolved = writeRules(access);
  const grants = resolved.filter(({ writable }) => writable).map(({ real }) => real);
  // A protected name could otherwise be created where it is missing, or replaced where it is a link.
  const names = access.protected.flatMap((path) =>
    realPaths([dirname(path)]).map((folder) => join(folder, basename(path))),
  );
  return [
    '(deny file-write*)',
    `(allow file-write* ${OWN_DEVICES.join(' ')} ${KEYCHAIN_LOCKS})`,
    ...resolved.flatMap(({ real, writable }) => rules(`${writable ? 'allow' : 'deny'} file-write*`, 'subpath', [real])),
    ...rules('deny file-write*', 'literal', names),
    ...rules('deny file-write*', 'subpath', realPaths(access.sealsHidden ? access.hidden : [])),
    // Rules go by path, so renaming a folder would take the protected paths in it out of their reach.
    // A granted file, such as a login, must stay free to be replaced.
    ...rules('deny file-write-unlink', 'literal', grants.filter(isFolder)),
  ];
}

function realPaths(paths: string[]): string[] {
  return paths.flatMap((path) => realPath(path) ?? []);
}
