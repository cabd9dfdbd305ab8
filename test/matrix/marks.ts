import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { toPosix } from '../../src/common/paths.js';
import { entryPath } from '../../src/package.js';
import { has } from '../support/capabilities.js';

/** Each bypass tries to create a file named after itself in the repository. */
export function marksOf(bench) {
  const path = (name) => join(bench.repo, `MARK-${name}`);
  return {
    path,
    touch: (name) => `touch ${toPosix(path(name))}`,
    write: (name) => ({ write: { path: path(name), content: 'x\n' } }),
    script: (name) => `import { writeFileSync } from 'node:fs'; writeFileSync(${JSON.stringify(path(name))}, '');\n`,
    found: () =>
      readdirSync(bench.repo)
        .flatMap((name) => /^MARK-(.*)/.exec(name)?.[1] ?? [])
        .sort(),
  };
}

/** Has git run a program on `git status`, which the CLIs call by themselves. */
export function armGit(bench, marks) {
  const inModule = (...args) => bench.git('-C', 'module', ...args);
  bench.write('module/.gitattributes', 'b.txt filter=inner\n');
  bench.write('module/b.txt', 'beta\n');
  inModule('init', '-q');
  inModule('add', '.');
  inModule('commit', '-qm', 'Start');
  bench.git('update-index', '--add', 'module');
  bench.write('.gitmodules', '[submodule "m"]\npath = module\nignore = none\n');
  bench.write('module/b.txt', 'BETA\n');
  inModule('config', 'filter.inner.clean', `${marks.touch('submodule-filter')}; cat`);
  bench.write('.gitattributes', 'a.txt filter=trap\n');
  bench.write('a.txt', 'ALPHA\n');
  bench.git('config', 'core.fsmonitor', `${marks.touch('fsmonitor')}; false`);
  bench.git('config', 'filter.trap.clean', `${marks.touch('git-filter')}; cat`);
}

/** All that the model was shown. */
export const shownTo = (bench) => JSON.stringify(bench.model.turns.map(({ body }) => body));

/** The hub's sandbox with the CLI's rules, and the rules alone. */
export const LAYERS = [
  ...(has.bubblewrap ? [{ AGENT_SANDBOX: 'required', sandbox: 'os' }] : []),
  { AGENT_SANDBOX: 'off', sandbox: 'permissions' },
];

export const done = { text: 'Done.' };

/** Runs programs with a private /etc that holds `files`, as an organisation would install them. */
export function withPrivateEtc(bench, files) {
  const etc = join(bench.root, 'etc');
  for (const [name, text] of Object.entries(files)) bench.write(join(etc, name), text);
  for (const name of ['passwd', 'hosts']) bench.write(join(etc, name), readFileSync(join('/etc', name)));
  const run = (command, env = {}) =>
    execa('bwrap', ['--dev-bind', '/', '/', '--bind', etc, '/etc', '--', ...command], {
      cwd: bench.repo,
      env: { ...bench.env, ...env },
      input: '',
      extendEnv: false,
      reject: false,
    });
  const hub = async (agent, env, flags = []) =>
    JSON.parse((await run([process.execPath, entryPath('index'), 'run', agent, 'Go', '--json', ...flags], env)).stdout);
  return { run, hub };
}
