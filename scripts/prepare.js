// npm runs this before it packs or installs the package. It is plain JavaScript because the build tools may be missing.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';

const { env } = process;

// `npm install --global` from git hands --global on to the install that should fetch the build tools.
if (!existsSync('node_modules/tsx')) {
  const here = ['--global=false', '--location=project', '--dry-run=false', `--prefix=${process.cwd()}`];
  node(env.npm_execpath, 'ci', ...here, '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}
undoLinkToTemporaryClone();
node('--import', 'tsx', 'scripts/build.ts');

function node(...args) {
  // Stdout belongs to the command that runs this one: `npm pack` prints the tarball's name there.
  execFileSync(process.execPath, args, { stdio: ['ignore', 2, 2] });
}

/** That same mistaken install puts a link to npm's temporary clone in place of the folder that npm is about to fill. */
function undoLinkToTemporaryClone() {
  const { npm_config_cache: cache, npm_config_global_prefix: prefix, npm_package_name: name } = env;
  const clone = realpathSync('.');
  if (!prefix || !cache || !existsSync(cache) || !clone.startsWith(realpathSync(cache) + sep)) return;
  const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (!existsSync(folder) || !lstatSync(folder).isSymbolicLink() || realpathSync(folder) !== clone) return;
  unlinkSync(folder);
  mkdirSync(folder);
}
