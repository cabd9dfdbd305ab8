import { mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { REAL_CLIS_BIN, type Workbench } from '../support/workbench.js';

// Each layout installs a pinned CLI in the workbench's home as that tool would, and gives the file that a user starts.

const PACKAGES = dirname(REAL_CLIS_BIN);
/** A program's path below `node_modules`. */
const inPackages = (agent: string) => relative(realpathSync(PACKAGES), realpathSync(join(REAL_CLIS_BIN, agent)));
const interpreter = (agent: string) => (inPackages(agent).endsWith('.js') ? 'node' : '');

function link(target: string, path: string) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
  return path;
}

export const script = (bench: Workbench, path: string, ...lines: string[]) =>
  bench.write(join(bench.home, path), ['#!/bin/sh', ...lines, ''].join('\n'), 0o755);

/** An npm prefix, whose `bin` has a relative link. */
function npmPrefix({ home }: Workbench, prefix: string, agent: string) {
  link(PACKAGES, join(home, prefix, 'lib/node_modules'));
  return link(`../lib/node_modules/${inPackages(agent)}`, join(home, prefix, 'bin', agent));
}

/** Like the real ones, it lets a file in the working directory choose the program. */
function manager(bench: Workbench, path: string, program: string) {
  return script(
    bench,
    path,
    `program='${program}'`,
    'if [ -f .tool-versions ]; then program=$(cat .tool-versions); fi',
    'case "${0##*/} $1" in',
    '  "mise which" | "asdf which" | "volta which") echo "$program" ;;',
    `  "mise env") echo '{"FROM_MISE":"set"}' ;;`,
    '  "asdf exec") shift 2; exec "$program" "$@" ;;',
    '  *) exec "$program" "$@" ;;',
    'esac',
  );
}

function pnpmShim(bench: Workbench, agent: string) {
  link(PACKAGES, join(bench.home, '.local/share/pnpm/global/v11/5f3a/node_modules'));
  return script(
    bench,
    `.local/share/pnpm/bin/${agent}`,
    'basedir="$0"',
    'basedir="${basedir%/*}"',
    'basedir_abs=$(cd -P -- "$basedir" && pwd -P)',
    "export NODE_PATH='/store/node_modules'",
    `exec ${interpreter(agent)} "$basedir_abs"/'../global/v11/5f3a/node_modules/${inPackages(agent)}' "$@"`,
  );
}

type Layout = (bench: Workbench, agent: string) => string;

export const SHIMS: Record<string, Layout> = {
  pnpm: pnpmShim,
  'pnpm 9'(bench, agent) {
    link(PACKAGES, join(bench.home, '.local/share/pnpm/global/5/node_modules'));
    return script(
      bench,
      `.local/share/pnpm/${agent}`,
      `basedir=$(dirname "$(echo "$0" | sed -e 's,x,x,')")`,
      `exec ${interpreter(agent)} "$basedir/global/5/node_modules/${inPackages(agent)}" "$@"`,
    );
  },
  Yarn({ home }, agent) {
    link(PACKAGES, join(home, '.config/yarn/global/node_modules'));
    return link(`../../.config/yarn/global/node_modules/.bin/${agent}`, join(home, '.yarn/bin', agent));
  },
  Bun({ home }, agent) {
    link(PACKAGES, join(home, '.bun/install/global/node_modules'));
    return link(`../install/global/node_modules/${inPackages(agent)}`, join(home, '.bun/bin', agent));
  },
  mise(bench, agent) {
    const mise = manager(bench, '.local/bin/mise', npmPrefix(bench, '.local/share/mise/installs/npm-cli/1.0', agent));
    return link(mise, join(bench.home, '.local/share/mise/shims', agent));
  },
  asdf(bench, agent) {
    const asdf = manager(bench, '.asdf/bin/asdf', npmPrefix(bench, '.asdf/installs/cli/1.0', agent));
    return script(bench, `.asdf/shims/${agent}`, '# asdf-plugin: cli 1.0', `exec ${asdf} exec "${agent}" "$@"`);
  },
  Volta(bench, agent) {
    const program = npmPrefix(bench, '.volta/tools/image/packages/cli', agent);
    manager(bench, '.volta/bin/volta', program);
    return link(manager(bench, '.volta/bin/volta-shim', program), join(bench.home, '.volta/bin', agent));
  },
};

/** Each sets `FROM_WRAPPER` to `kept`. */
export const WRAPPERS: Record<string, Layout> = {
  'Nix-style'(bench, agent) {
    const wrapped = link(npmPrefix(bench, 'store/2-cli', agent), join(bench.home, `store/1-cli/bin/.${agent}-wrapped`));
    const wrapper = script(bench, `store/1-cli/bin/${agent}`, "export FROM_WRAPPER='kept'", `exec "${wrapped}" "$@"`);
    link(dirname(dirname(wrapper)), join(bench.home, '.nix-profile'));
    return join(bench.home, '.nix-profile/bin', agent);
  },
  'hand-written, with a file of variables'(bench, agent) {
    npmPrefix(bench, 'my tools', agent);
    bench.write(join(bench.home, '.secrets/env'), 'export FROM_WRAPPER=kept\n');
    const lines = ['. ~/.secrets/env', 'here="$(cd "$(dirname "$0")" && pwd)"', 'TOOLS="${TOOLS:-$HOME/my tools}"'];
    return script(bench, `bin/${agent}`, ...lines, `"$TOOLS/bin/${agent}" \\`, '  "$@"');
  },
  'hand-written, around a shim of pnpm'(bench, agent) {
    const folder = dirname(pnpmShim(bench, agent));
    return script(bench, `.local/bin/${agent}`, `PATH=${folder}:$PATH`, `FROM_WRAPPER=kept exec ${agent} "$@"`);
  },
};
