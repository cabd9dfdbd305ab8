import { posix } from 'node:path';
import { PROJECT_CONFIG_NAME } from '../../config/project-config.js';
import { globMatcher } from '../path-globs.js';

/** What a file is to the checks: what they judge, what they judge it by, or what decides how they run. */
export type FileRole = 'code' | 'test' | 'config';

/** Folders of what tests need, and of no test itself. */
const SUPPORT = 'fixtures __fixtures__ __mocks__ __snapshots__ snapshots golden goldens testdata test-data test_data';
const DEFAULT_TESTS = `
  ${SUPPORT} test tests spec specs e2e __tests__ *.tests *.snap *.golden
  test{,s}.{js,cjs,mjs,jsx,ts,tsx,py,rb,php,rs,c,cpp,lua} *.test.* *.test-d.* *.spec.* *_test.* *_tests.* *_spec.* test_*
  test-*.{js,cjs,mjs,ts}`;

/** A project's `tests` adds to these and never replaces them, or a list of folders would let a test script be rewritten. */
const CONFIGURATION = `
  ${PROJECT_CONFIG_NAME} {gnu,}makefile *.mk justfile taskfile.{yml,yaml} rakefile node_modules .npmrc .yarnrc* .pnpmfile.cjs
  {jest,vitest,vite,ava,karma,playwright,cypress,babel,eslint,prettier}.{config,conf,setup,workspace}.* setuptests.*
  .mocharc* mocha.opts .nycrc* .c8rc* .taprc .babelrc* .eslintrc* .eslintignore .prettierrc* .prettierignore
  biome.json{,c} tsconfig*.json deno.json{,c} bunfig.toml
  conftest.py {.,}pytest.{ini,toml} tox.{ini,toml} noxfile.py .coveragerc {.,}mypy.ini {.,}ruff.toml .flake8 *.pth
  {site,user}customize.py /{pytest,unittest}{.py,}
  .rspec phpunit.xml* **/.cargo/config{,.toml} pom.xml {build,settings}.gradle{,.kts} *.runsettings`;

const SCRIPT_FOR_CHECKS =
  /\.(?:sh|bash|bat|cmd|ps1)$|(?:^|[/._-])(?:run)?(?:tests?|checks?|verify|lint|ci)(?:[._-][^/]*)?$/i;
const BUILD_FILE =
  /(?:^|\/)(?:(?:gnu)?makefile|[^/]*\.mk|tsconfig[^/]*\.json|pom\.xml|[^/]*\.gradle(?:\.kts)?|cargo\.toml)$/i;
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php|pwsh)$/;

export interface TestRules {
  /** The project's `tests`. */
  tests?: string[];
  /** The command lines that the checks run, from the folder `prefix`. */
  commands: string[];
  prefix: string;
}

/** Makes the function that tells a file's role by its path from the repository's top. */
export function roleByPath({ tests, commands, prefix }: TestRules): (path: string) => FileRole {
  const isTest = globMatcher(tests ?? words(DEFAULT_TESTS));
  const isConfiguration = globMatcher(words(CONFIGURATION));
  // A check may start the very program that is to be mended. A project says so by listing its tests.
  const started = commands.flatMap(scriptsStartedBy).filter((script) => !tests || SCRIPT_FOR_CHECKS.test(script));
  const scripts = new Set(started.map((script) => posix.join(prefix, script)));
  return (path) => (isConfiguration(path) ? 'config' : isTest(path) ? 'test' : scripts.has(path) ? 'config' : 'code');
}

/** Whether a test file is one that other tests rely on. */
export const supportsTests: (path: string) => boolean = globMatcher(
  words(`${SUPPORT} support helper* util* common* setup* __init__.py`),
);

/** Whether a piece of test configuration also says how the code is built. */
export function isBuildFile(path: string): boolean {
  return BUILD_FILE.test(path);
}

function scriptsStartedBy(commandLine: string): string[] {
  return commandLine.split(/[;&|\n()]+/).flatMap((command) => {
    const all = wordsOfCommand(command);
    const [program = '', ...args] = all.filter((word) => !/^(?:-|\w+=)/.test(word));
    // What follows `python -m TOOL` is what the tool is to judge.
    return INTERPRETER.test(posix.basename(program)) && !all.includes('-m') ? args : [program];
  });
}

export function wordsOfCommand(command: string): string[] {
  return [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s;&|]+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
}

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
