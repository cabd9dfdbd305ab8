import { posix } from 'node:path';
import { matchesPathGlob } from '../../agents/wildcard.js';
import { PROJECT_CONFIG_NAME } from '../../config/project-config.js';

/** What a file is to the checks: what they judge, what they judge it by, or what decides how they run. */
export type FileRole = 'code' | 'test' | 'config';

const DEFAULT_TESTS = `
  test tests spec specs e2e testdata __tests__ __snapshots__ __mocks__ __fixtures__ *.tests
  test.* tests.* *.test.* *.test-d.* *.spec.* *_test.* *_tests.* *_spec.* test_* test-*.{js,cjs,mjs,ts} *.snap`;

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
const INTERPRETER = /^(?:(?:ba|z|da)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php|pwsh)$/;
/** Bounds what a pattern's braces can expand to. */
const MAX_ALTERNATIVES = 100;

export interface TestRules {
  /** The project's `tests`. */
  tests?: string[];
  /** The command lines that the checks run, from the folder `prefix`. */
  commands: string[];
  prefix: string;
}

/** Makes the function that tells a file's role by its path from the repository's top. */
export function roleByPath({ tests, commands, prefix }: TestRules): (path: string) => FileRole {
  const isTest = matcher(tests ?? words(DEFAULT_TESTS));
  const isConfiguration = matcher(words(CONFIGURATION));
  const scripts = new Set(commands.flatMap(scriptsStartedBy).map((script) => posix.join(prefix, script)));
  return (path) => (isConfiguration(path) ? 'config' : isTest(path) ? 'test' : scripts.has(path) ? 'config' : 'code');
}

/** As in `.gitignore`, a pattern without a slash holds at any depth, and a folder stands for all below it. */
function matcher(patterns: string[]): (path: string) => boolean {
  const globs = patterns
    .map((pattern) => pattern.toLowerCase().replaceAll('\\', '/').replace(/\/$/, '').replace(/^\.\//, '/'))
    .flatMap(expandBraces)
    .map((glob) => (glob.includes('/') ? glob : `**/${glob}`));
  return (path) => globs.some((glob) => matchesPathGlob(glob, path.toLowerCase()));
}

function expandBraces(pattern: string): string[] {
  return pattern.split(/\{([^{}]*)\}/).reduce(
    (starts, part, index) => {
      const choices = index % 2 === 0 ? [part] : part.split(',');
      return starts.flatMap((start) => choices.map((choice) => start + choice)).slice(0, MAX_ALTERNATIVES);
    },
    [''],
  );
}

/** Only a script that looks made for checking: `node server.js` starts the very code that a patch may have to change. */
function scriptsStartedBy(commandLine: string): string[] {
  return commandLine.split(/[;&|\n()]+/).flatMap((command) => {
    const [program = '', ...args] = wordsOfCommand(command).filter((word) => !/^(?:-|\w+=)/.test(word));
    return (INTERPRETER.test(posix.basename(program)) ? args : [program]).filter((word) =>
      SCRIPT_FOR_CHECKS.test(word),
    );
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
