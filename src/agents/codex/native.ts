import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ancestors, realPath } from '../../common/paths.js';

const CPUS: Partial<Record<string, string>> = { x64: 'x86_64', arm64: 'aarch64' };
const SYSTEMS: Partial<Record<string, string>> = {
  linux: 'unknown-linux-musl',
  darwin: 'apple-darwin',
  win32: 'pc-windows-msvc',
};

/** The binary that `@openai/codex/bin/codex.js` would start. */
export function nativeCodex(launcher: string): string | undefined {
  if (!/[\\/]@openai[\\/]codex[\\/]bin[\\/]codex\.js$/.test(launcher)) return undefined;
  const { platform, arch } = process;
  const own = dirname(dirname(launcher));
  const packages = ancestors(own).map((folder) => join(folder, 'node_modules/@openai', `codex-${platform}-${arch}`));
  const binary = platform === 'win32' ? 'codex.exe' : 'codex';
  const found = [...packages, own]
    .map((folder) => join(folder, 'vendor', `${CPUS[arch] ?? arch}-${SYSTEMS[platform] ?? platform}`))
    .flatMap((vendor) => [join(vendor, 'bin', binary), join(vendor, 'codex', binary)])
    .find((candidate) => existsSync(candidate));
  return found && realPath(found);
}

/** The folder in which a Codex binary has its own tools beside it, such as ripgrep and bubblewrap. */
export function codexBundle(binary: string): string | undefined {
  const bundle = dirname(dirname(binary));
  const isBundle = /^(?:x86_64|aarch64)-|-(?:musl|darwin|msvc)$/.test(basename(bundle));
  return isBundle && basename(binary).startsWith('codex') ? bundle : undefined;
}
