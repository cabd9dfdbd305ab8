import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join } from 'node:path';
import type { Cli, Launch, Task } from '../../agents/agent.js';
import { programsBehind, wrapperInputs } from '../../agents/programs-behind.js';
import { pathFoldersOutside } from '../../agents/shell.js';
import { ancestors, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { cliGitEnvironment, shellGitEnvironment } from '../../git/cli-environment.js';
import { gitDirectories, locateRepository } from '../../git/locate.js';
import { findSystemProgram } from '../../process/find-program.js';
import type { Access, Sandbox } from '../../process/sandbox/access.js';
import type { CommandLine } from '../../process/start-cli.js';
import { tempVariables } from '../../process/temp-directory.js';

const SCRIPT = /\.(?:[cm]?[jt]s|py)$/;

interface Start {
  task: Task;
  cli: Cli;
  launch: Launch;
  sandbox?: Sandbox;
  /** The CLI has a sandbox of its own. */
  nested: boolean;
  /** What the sandbox must show for the sake of the CLI's confined shell, if it has one. */
  forShell?: Pick<Access, 'readable' | 'writable'>;
}

/** Where a launch runs: the hub's sandbox, if there is one, and the whole environment. */
export interface Surroundings {
  /** Goes in front of the CLI's own command line. */
  prefix: string[];
  cwd: string;
  env: Env;
}

export function commandLineIn({ prefix, cwd, env }: Surroundings, words: string[]): CommandLine {
  const [command = '', ...args] = [...prefix, ...words];
  return { command, args, cwd, env };
}

export async function buildSurroundings(start: Start): Promise<Surroundings> {
  const { task, cli, launch, sandbox, forShell } = start;
  const env = {
    // The CLIs run git by themselves, outside their own rules.
    ...(await (task.shell?.kind === 'shared'
      ? shellGitEnvironment(task.cwd, cli, task.scratchDir)
      : cliGitEnvironment(task.cwd, cli))),
    // An inherited PWD would beat the real working directory.
    PWD: launch.cwd,
    ...tempVariables(task.scratchDir),
    ...(task.shell?.kind === 'shared' && task.copyVariables),
    ...(forShell && { PATH: pathFoldersOutside(task.cwd, cli.env).join(delimiter) }),
    ...launch.env,
  };
  const prefix = sandbox?.prefix(sandboxAccess(start), launch.cwd, task.tempDir) ?? [];
  return { prefix, cwd: launch.cwd, env };
}

function sandboxAccess({ task, cli, launch: { access = {}, scripts = [] }, nested, forShell }: Start): Access {
  const ownFolders = access.writable ?? [];
  const projects = [task.cwd, task.origin ?? task.cwd].flatMap((directory) => [
    directory,
    locateRepository(directory)?.root ?? directory,
  ]);
  // A CLI cannot work without its own folder, even where the user has made a repository of it.
  const isOwnFolder = (path: string): boolean => ownFolders.some((folder) => realPath(folder) === path);
  const readOnly = [
    ...projects.filter((path) => !isOwnFolder(path) || (!nested && path === task.cwd)),
    ...projects.flatMap((path) => [join(path, '.git'), ...gitDirectories(path)]),
    ...(access.protected ?? []),
    // It holds the confined shell's script, and TMPDIR may lie in the project.
    ...(forShell ? [task.tempDir] : []),
  ];
  return {
    nested,
    nestsShell: forShell !== undefined,
    concealed: task.concealed?.folder,
    // A CLI with its own sandbox confines its commands' reads there, and itself reads whatever its config names.
    confineReads: task.confineReads && !nested,
    readable: [
      ...task.roots,
      task.tempDir,
      ...programFiles(cli),
      ...scripts.flatMap((path) => (SCRIPT.test(path) ? withFilesAround(realPathOrGiven(path)) : []).concat(path)),
      ...task.extraReads,
      ...(access.readable ?? []),
      ...(forShell?.readable ?? []),
      ...(task.concealed ? [task.concealed.except] : []),
    ],
    writable: [...ownFolders, task.scratchDir, ...(task.write ? [task.cwd] : []), ...(forShell?.writable ?? [])],
    protected: [...readOnly.filter((path) => !task.write || realPath(path) !== task.cwd), cli.stateDir],
    hidden: access.hidden ?? [],
    sealsHidden: access.sealsHidden,
  };
}

function programFiles({ executable, env }: Cli): string[] {
  return [
    ...withFilesAround(executable.args[0] ?? executable.command),
    ...programsBehind(executable, env),
    ...wrapperInputs(executable, env),
    process.execPath,
    ...['rg', 'git'].flatMap((name) => findSystemProgram(name, env) ?? []),
  ];
}

/** A script needs the files around it; a large binary is complete by itself. */
function withFilesAround(program: string): string[] {
  const isSmall = (statSync(program, { throwIfNoEntry: false })?.size ?? 0) < 20_000_000;
  const around = ancestors(program).findLast((folder) => basename(folder) === 'node_modules') ?? dirname(program);
  return [...(isSmall && !isInside(around, homedir()) ? [around] : []), program];
}
