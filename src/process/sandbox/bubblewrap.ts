import { statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { gitAliasesIn } from '../../common/file-names.js';
import { isBelow, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import { emptyConfigText, type Access, type Sandbox } from './access.js';
import { linkOptions } from './links.js';
import { writeRules, type WriteRule } from './write-rules.js';

export const SYSTEM_FOLDERS = '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix /snap /sys /home/linuxbrew'.split(' ');
export const ISOLATION = ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
/** Root without its capabilities cannot map itself into a further user namespace, so it takes an id that is nobody's. */
const ID_FOR_ROOT = '65533';
const ORDINARY_USER = ['--unshare-user', '--uid', ID_FOR_ROOT, '--gid', ID_FOR_ROOT];
const INNER_SANDBOX = '--unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --'.split(' ');

/** Name lookup and the trusted certificates. A distribution may link any of them to a place in /run or /var. */
const NETWORK_FILES = [
  ...['/etc/resolv.conf', '/etc/hosts', '/etc/nsswitch.conf'],
  ...['/etc/ssl/certs', '/etc/ssl/cert.pem', '/etc/ssl/ca-bundle.pem', '/var/lib/ca-certificates'],
];
/** The programs of NixOS. */
const CURRENT_SYSTEM = '/run/current-system';

type Mount = [option: string, ...paths: string[]];

export function bubblewrap(program: string): Sandbox {
  return {
    name: 'bubblewrap',
    program,
    innerPrefix: [program, ...INNER_SANDBOX],
    prefix(access, cwd, tempDir) {
      const mounts = [...diskOptions(access), ...hidingMounts(access, tempDir).flat()];
      const user = (access.nested || access.nestsShell) && process.getuid?.() === 0 ? ORDINARY_USER : [];
      return [program, ...mounts, '--remount-ro', '/', ...user, ...ISOLATION, '--chdir', cwd, '--'];
    },
  };
}

/** The user id of a CLI that starts a sandbox of its own inside this one. */
export function nestedUserId(): string {
  return String(process.getuid?.() || ID_FOR_ROOT);
}

/** A later mount covers an earlier one, so the deepest path comes last and decides. */
function diskOptions(access: Access): string[] {
  const mounts: Mount[] = [];
  const reachable: string[] = [];
  const isVisible = (path: string): boolean =>
    mounts.findLast((mount) => isInside(mount.at(-1) ?? '', path))?.[0].endsWith('bind') ?? false;
  const show = (paths: string[]): void => {
    for (const path of new Set(paths)) {
      const real = realPath(path);
      if (real === undefined) continue;
      if (!isVisible(real)) mounts.push(['--ro-bind', real, real]);
      if (real !== path) reachable.push(path);
    }
  };

  show(access.confineReads ? SYSTEM_FOLDERS : ['/']);
  const home = realPath(homedir());
  if (access.confineReads && home && isVisible(home) && !SYSTEM_FOLDERS.includes(home)) mounts.push(['--tmpfs', home]);
  mounts.push(['--dev', '/dev'], ['--proc', '/proc']);
  // /run holds the sockets of services that would write on a command's behalf. A CLI whose own sandbox keeps its
  // commands from them may have its login in a keyring there.
  if (!access.nested) mounts.push(['--tmpfs', '/run']);
  show([...NETWORK_FILES, CURRENT_SYSTEM, ...access.readable]);
  const grant = ({ path, real, writable }: WriteRule): void => {
    mounts.push([writable ? '--bind' : '--ro-bind', real, real]);
    // Where only a volume's driver ignores case, the kernel puts a mount on one spelling alone.
    const aliases = !writable && basename(real) === '.git' ? gitAliasesIn(dirname(real)) : [];
    mounts.push(...aliases.map((alias): Mount => ['--ro-bind', real, join(dirname(real), alias)]));
    if (real !== path) reachable.push(path);
  };
  const rules = writeRules(access);
  rules.forEach(grant);

  // Last, because a granted folder around the concealed one would show it again.
  const concealed = access.concealed && realPath(access.concealed);
  if (!concealed) return [...mounts.flat(), ...linkOptions(reachable, isVisible)];
  mounts.push(['--tmpfs', concealed]);
  show(access.readable.filter((path) => isBelow(concealed, realPathOrGiven(path))));
  rules.filter(({ real }) => isBelow(concealed, real)).forEach(grant);
  return [...mounts.flat(), ...linkOptions(reachable, isVisible), '--remount-ro', concealed];
}

function hidingMounts({ hidden, sealsHidden }: Access, tempDir: string): Mount[] {
  const reals = hidden.map(realPath);
  return hidden.flatMap((path, index): Mount[] => {
    const real = reals[index];
    if (real === undefined || reals.some((other) => other !== undefined && isBelow(other, real))) return [];
    if (statSync(real).isDirectory())
      return [['--tmpfs', real], ...(sealsHidden ? [['--remount-ro', real] as Mount] : [])];
    const text = emptyConfigText(path);
    const emptyFile = join(tempDir, text ? 'empty.json' : 'empty.txt');
    writeFileSync(emptyFile, text);
    return [['--ro-bind', emptyFile, real]];
  });
}
