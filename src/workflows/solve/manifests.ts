// A manifest holds both what the code needs and how it is tested. Only a change to the second makes it test configuration.
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse as parseToml } from 'smol-toml';
import { asObject, asString, parseJson } from '../../common/json.js';
import { decodeText } from '../../common/text.js';

const PACKAGE_KEYS = 'scripts config workspaces jest mocha ava tap c8 nyc babel eslintConfig prettier xo wireit';
const BUILD_TOOLS = new Set(['setuptools', 'setuptools_scm', 'flit', 'poetry', 'uv', 'maturin']);

/** For each manifest, the part of its text that bears on the checks. */
const TEST_SETTINGS: Record<string, (text: string) => unknown> = {
  'package.json': (text) => pick(JSON.parse(text || '{}'), PACKAGE_KEYS),
  'composer.json': (text) => pick(JSON.parse(text || '{}'), 'scripts autoload-dev'),
  'pyproject.toml': (text) => Object.entries(asObject(parseToml(text).tool)).filter(([name]) => !BUILD_TOOLS.has(name)),
  'setup.cfg': (text) => text.split(/^(?=\[)/m).filter((section) => /^\[(?!metadata|options)/.test(section)),
  'Cargo.toml': (text) => {
    const manifest = parseToml(text);
    return [pick(manifest, 'test lib profile lints workspace'), pick(manifest.package, 'autotests')];
  },
};

export function isManifest(path: string): boolean {
  return Object.hasOwn(TEST_SETTINGS, posix.basename(path));
}

/** An absent file is empty. One that cannot be read counts as changed. */
export function changesTestSettings(path: string, before: Buffer, after: Buffer): boolean {
  const read = (bytes: Buffer): unknown => TEST_SETTINGS[posix.basename(path)]?.(decodeText(bytes));
  try {
    return !isDeepStrictEqual(read(before), read(after));
  } catch {
    return true;
  }
}

/** The command lines behind `npm test` and its like, and behind any script in `named`. */
export function packageScripts(packageJson: string, named: string[]): string[] {
  const scripts = Object.entries(asObject(asObject(parseJson(packageJson.trim())).scripts));
  const isForChecks = (name: string): boolean => /test|check|lint|verify|^ci$/.test(name) || named.includes(name);
  return scripts.flatMap(([name, script]) => (isForChecks(name) ? (asString(script) ?? []) : []));
}

function pick(manifest: unknown, keys: string): unknown[] {
  return keys.split(' ').map((key) => asObject(manifest)[key]);
}
