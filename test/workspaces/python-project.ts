import { join } from 'node:path';
import { execaSync } from 'execa';

/** The system's own, which has pip, setuptools and wheel beside it, so that nothing is downloaded. */
export const PYTHON = '/usr/bin/python3';

interface Project {
  /** With each of these, pip records an editable install in another way. */
  layout: 'src' | 'flat' | 'legacy';
  /** What makes git ignore `.venv`. */
  ignore: '.venv' | 'inner' | 'none';
  environment?: string;
  editable?: boolean;
}

/** Commits and installs a package whose program `calc` prints "user", and gives the path of its module. */
export function installCalc(
  bench,
  { layout, ignore, environment = join(bench.repo, '.venv'), editable = true }: Project,
) {
  const module = layout === 'flat' ? 'calc/__init__.py' : 'src/calc/__init__.py';
  const where = layout === 'flat' ? '' : 'package_dir={"": "src"}, ';
  bench.write(module, 'def main(): print("user")\n');
  bench.write('.gitignore', `*.egg-info\n__pycache__\nbuild\n${ignore === '.venv' ? '.venv\n' : ''}`);
  bench.write(
    'setup.py',
    `import setuptools\nsetuptools.setup(name="calc", packages=["calc"], ${where}entry_points={"console_scripts": ["calc=calc:main"]})`,
  );
  bench.git('add', '.');
  bench.git('commit', '-qm', 'Add calc');

  const run = (program, ...args) => execaSync(program, args, { cwd: bench.repo, env: bench.env, extendEnv: false });
  run(PYTHON, '-m', 'venv', '--without-pip', '--system-site-packages', environment);
  if (ignore === 'inner') bench.write(join(environment, '.gitignore'), '*\n');
  const options = [...(layout === 'legacy' ? [] : ['--use-pep517']), ...(editable ? ['--editable'] : [])];
  run(join(environment, 'bin/python'), '-m', 'pip', 'install', '--no-index', '--no-build-isolation', ...options, '.');
  return module;
}
