import { existsSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isInside, realPath } from '../../common/paths.js';
import type { Access, Sandbox } from './access.js';
import { writeRules } from './write-rules.js';

export const SYSTEM_FOLDERS = '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix /snap /sys /home/linuxbrew'.split(' ');
export const ISOLATION = ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
/** Root without its capabilities cannot map itself into a further user namespace, and any other user can. */
const ORDINARY_USER = ['--unshare-user', '--uid', '1000', '--gid', '1000'];
const INNER_SANDBOX = '--unshare-user --unshare-pid --unshare-net --ro-bind / / --dev /dev --'.split(' ');

type Mount = [option: string, ...paths: string[]];

export function bubblewrap(program: string): Sandbox {
  return {
    name: 'bubblewrap',
    program,
    innerPrefix: [program, ...INNER_SANDBOX],
    prefix(access, cwd, tempDir) {
      const mounts = [...systemMounts(access), ...grantedMounts(access), ...hidingMounts(access, tempDir)];
      const user = access.nested && process.getuid?.() === 0 ? ORDINARY_USER : [];
      return [program, ...mounts.flat(), '--remount-ro', '/', ...user, ...ISOLATION, '--chdir', cwd, '--'];
    },
  };
}

function systemMounts({ confineReads, nested }: Access): Mount[] {
  const home = homedir();
  const homeIsInSystemFolder = existsSync(home) && SYSTEM_FOLDERS.some((at) => at !== home && isInside(at, home));
  const base: Mount[] = confineReads
    ? SYSTEM_FOLDERS.map((folder) => ['--ro-bind-try', folder, folder])
    : [['--ro-bind', '/', '/']];
  if (confineReads && homeIsInSystemFolder) base.push(['--tmpfs', home]);
  base.push(['--dev', '/dev'], ['--proc', '/proc']);
  // The CLI may keep its login in a keyring, which it reaches through /run.
  if (nested) return base;
  // /run holds the sockets of services that would write on a command's behalf. Name lookup may need one file there.
  const kept = [realPath('/etc/resolv.conf') ?? '', '/run/current-system'].filter((path) => !isInside('/etc', path));
  return [...base, ['--tmpfs', '/run'], ...kept.filter(Boolean).map((path): Mount => ['--ro-bind-try', path, path])];
}

/** A later mount covers an earlier one, so the deepest path comes last and decides. */
function grantedMounts(access: Access): Mount[] {
  const mounts: Mount[] = [];
  const visible = access.confineReads ? [...SYSTEM_FOLDERS] : ['/'];
  const bind = (option: string, paths: string[]): void => {
    for (const path of new Set(paths)) {
      const real = realPath(path);
      if (real === undefined) continue;
      mounts.push([option, real, real]);
      // A path that leads through a symlink must also work by the name that the CLI knows.
      if (real !== path && !visible.some((folder) => isInside(folder, path))) mounts.push([option, real, path]);
      visible.push(real, path);
    }
  };
  bind('--ro-bind', access.readable);
  for (const { path, writable } of writeRules(access)) bind(writable ? '--bind' : '--ro-bind', [path]);
  return mounts;
}

function hidingMounts({ hidden }: Access, tempDir: string): Mount[] {
  const emptyConfig = join(tempDir, 'empty.json');
  if (hidden.length > 0) writeFileSync(emptyConfig, '{}');
  return hidden
    .flatMap((path) => realPath(path) ?? [])
    .map((path) => (statSync(path).isDirectory() ? ['--tmpfs', path] : ['--ro-bind', emptyConfig, path]));
}
