import { isFolder, readText } from '../../common/files.js';
import { isInside, realPath } from '../../common/paths.js';
import { SYSTEM_FOLDERS } from './bubblewrap.js';
import { linkOptions } from './links.js';
import { overlayOptions, type Overlay } from './overlays.js';

/** What a confined command sees of the disk beside the system's folders. Paths are absolute, and need not exist. */
export interface DiskView {
  readable: string[];
  writable: string[];
  /** Out of sight even where it lies in a readable folder. A readable or writable path further down shows again. */
  hidden: string[];
  /** Empty folders of the command's own, each shown in place of one of the user's. */
  replaced: { path: string; by: string }[];
  /** Each lies in a writable path, and covers nothing else that is named here. */
  overlays?: Overlay[];
}

interface Layer {
  kind: 'readable' | 'writable' | 'replaced' | 'hidden';
  /** The name by which it was asked for, which may lead through a symlink. */
  path: string;
  real: string;
  by?: string;
}

/** A hub that runs as root could read these secrets of the system, and so could its commands. */
export const SYSTEM_SECRETS: string[] = ['/etc/shadow', '/etc/gshadow', '/etc/ssh', '/etc/ssl/private'];

/** Bubblewrap's options for `view`. A later mount covers an earlier one, so the deepest path comes last and decides. */
export function confinedMounts(view: DiskView, { proc = true, sockets = listeningSockets() } = {}): string[] {
  const layer = (kind: Layer['kind'], path: string, by?: string): Layer[] => {
    const real = realPath(path);
    return real === undefined ? [] : [{ kind, path, real, by }];
  };
  const layers = [
    ...[...SYSTEM_FOLDERS, ...view.readable].flatMap((path) => layer('readable', path)),
    ...view.writable.flatMap((path) => layer('writable', path)),
    ...view.replaced.flatMap(({ path, by }) => layer('replaced', path, by)),
    ...[...SYSTEM_SECRETS, ...view.hidden, ...sockets].flatMap((path) => layer('hidden', path)),
  ].sort((a, b) => a.real.length - b.real.length);

  const mounted: Layer[] = [];
  const showsHost = (path: string): boolean => {
    const kind = mounted.findLast(({ real }) => isInside(real, path))?.kind;
    return kind === 'readable' || kind === 'writable';
  };
  for (const each of layers) if (each.kind !== 'hidden' || showsHost(each.real)) mounted.push(each);

  const linked = mounted.flatMap(({ kind, path, real }) => (kind === 'hidden' || path === real ? [] : path));
  const hiddenFolders = mounted.filter((each) => each.kind === 'hidden' && isFolder(each.real)).map(({ real }) => real);
  return [
    ...['--dev', '/dev', ...(proc ? ['--proc', '/proc'] : [])],
    ...mounted.flatMap(mountOptions),
    ...(view.overlays ?? []).flatMap(overlayOptions),
    ...linkOptions(linked, showsHost),
    ...[...hiddenFolders, '/'].flatMap((folder) => ['--remount-ro', folder]),
  ];
}

function mountOptions({ kind, real, by = real }: Layer): string[] {
  if (kind !== 'hidden') return [kind === 'readable' ? '--ro-bind' : '--bind', by, real];
  return isFolder(real) ? ['--tmpfs', real] : ['--ro-bind', '/dev/null', real];
}

/** A read-only mount does not stop a connection, and some services listen in a system folder, as Nix does. */
function listeningSockets(): string[] {
  const table = readText('/proc/net/unix') ?? '';
  return [...new Set([...table.matchAll(/^\w+:(?: +\w+){6} (\/.*)$/gm)].flatMap(([, path]) => path ?? []))];
}
