import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { listDirectory } from '../common/files.js';
import type { Env } from '../config/setting.js';

/** Where package and version managers put programs. A host started from a desktop has none of these on its PATH. */
export function usualFolders(env: Env): string[] {
  const home = homedir();
  const chosen = (variable: string, ...usual: string[]): string[] => {
    const value = env[variable] ?? '';
    return isAbsolute(value) ? [value] : usual.map((folder) => join(home, folder));
  };
  const below = (folders: string[], ...names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const versions = (folders: string[], installs: string, bin: string): string[] =>
    below(folders, installs).flatMap((folder) =>
      listDirectory(folder)
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .map((version) => join(folder, version, bin)),
    );
  const mise = chosen('MISE_DATA_DIR', '.local/share/mise');
  const asdf = chosen('ASDF_DATA_DIR', '.asdf');
  const system =
    process.platform === 'win32'
      ? [
          ...below(chosen('APPDATA', 'AppData/Roaming'), 'npm'),
          ...below(chosen('LOCALAPPDATA', 'AppData/Local'), 'pnpm/bin', 'pnpm', 'Yarn/bin', 'Volta/bin', 'mise/shims'),
          join(home, 'scoop/shims'),
        ]
      : ['/opt/homebrew/bin', '/home/linuxbrew/.linuxbrew/bin', '/usr/local/bin', '/run/current-system/sw/bin'];
  return [
    ...below([home], '.local/bin', '.npm-global/bin'),
    ...below(chosen('VOLTA_HOME', '.volta'), 'bin'),
    ...below(chosen('BUN_INSTALL', '.bun'), 'bin'),
    ...below(chosen('PNPM_HOME', '.local/share/pnpm', 'Library/pnpm'), 'bin', '.'),
    ...below([home], 'bin', '.yarn/bin', '.nix-profile/bin'),
    ...versions(chosen('NVM_DIR', '.nvm'), 'versions/node', 'bin'),
    ...versions(chosen('FNM_DIR', '.local/share/fnm'), 'node-versions', 'installation/bin'),
    ...below([...mise, ...asdf], 'shims'),
    ...versions(mise, 'installs/node', 'bin'),
    ...versions(asdf, 'installs/nodejs', 'bin'),
    dirname(process.execPath),
    ...system,
  ];
}
