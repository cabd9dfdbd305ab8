import { mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Cli, Launch, Task } from '../../agents/agent.js';
import { projectOf } from '../../agents/project.js';
import { noShellWarnings } from '../../agents/shell.js';
import { pickVariables } from '../../agents/sign-in/variables.js';
import { isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import { shellGitEnvironment } from '../../git/cli-environment.js';
import { gitDirectories } from '../../git/locate.js';
import type { Hub } from '../../hub/hub.js';
import { isProgram } from '../../process/find-program.js';
import { makePrivateFolders } from '../../process/sandbox/confined-command.js';
import type { DiskView } from '../../process/sandbox/confined-mounts.js';
import { writeRefusingShell, writeShellWrapper, type ShellSandbox } from '../../process/sandbox/shell-wrapper.js';
import { writeRules } from '../../process/sandbox/write-rules.js';
import { tempVariables } from '../../process/temp-directory.js';
import { toolchainOf } from '../../workspaces/copies/command-access.js';
import type { PrivateCopy } from '../../workspaces/copies/copy.js';
import { ENVIRONMENT_NAMES } from '../../workspaces/copies/variables.js';
import { ANY_NAME, scanProject } from './scan-project.js';

/** Below the home folder. Without them `git status` would not be the one that the user sees. */
const GIT_SETTINGS = ['.gitconfig', '.config/git/config', '.config/git/ignore', '.config/git/attributes'];
/** The variables that the hub gives git, among which none holds a secret. */
const HUB_GIT_VARIABLE = /^GIT_(?:CONFIG_(?:COUNT|KEY_\d+|VALUE_\d+)|OPTIONAL_LOCKS|TERMINAL_PROMPT)$/;
/** Bubblewrap takes at most 9,000 arguments, and each mount makes the next one slower. */
const MAX_MOUNTS = 1000;

interface ShellParts {
  task: Task;
  cli: Cli;
  launch: Launch;
  inner: ShellSandbox;
  /** The worktree, unless the run works in place. */
  copy?: PrivateCopy;
}

/**
 * Writes `program`, the shell of a CLI with no sandbox of its own. Its commands see what a check in a private copy
 * sees: the project and the programs on PATH. Resolves to what the CLI's own sandbox must show for that.
 */
export async function writeConfinedShell(
  hub: Hub,
  program: string,
  { task, cli, launch, inner, copy }: ShellParts,
): Promise<Pick<DiskView, 'readable' | 'writable'>> {
  const { root, workRoot } = projectOf(task);
  const { home, env, readable, hidden } = toolchainOf(hub, copy ?? { root, included: ENVIRONMENT_NAMES });
  const { limitOf, readOnly = [], unseen = [] } = launch.shellAccess ?? {};
  const { limits, sockets } = await scanProject(workRoot, limitOf, cli.signal);
  mkdirSync(dirname(program), { recursive: true });
  const { replaced, variables } = makePrivateFolders(dirname(program), home);
  const inCwd = (path: string): boolean => isInside(task.cwd, path);
  const isCwdClosed = limitOf !== undefined && limitOf(join(task.cwd, ANY_NAME)) !== 'write';

  const shown = [
    ...readable,
    ...GIT_SETTINGS.map((name) => join(home, name)),
    ...[root, workRoot].flatMap(gitDirectories),
    workRoot,
  ];
  const view = withPinnedFolders({
    readable: [...shown, ...limits.read.filter(inCwd), ...readOnly],
    writable: [...(isCwdClosed ? [] : [task.cwd]), ...limits.write.filter(inCwd), task.scratchDir],
    hidden: [
      ...hidden.filter((path) => path !== workRoot),
      ...signInPaths(task, launch, home),
      ...limits.hidden,
      ...unseen,
      task.tempDir,
    ],
    replaced: replaced.filter(({ path }) => !isInside(workRoot, realPathOrGiven(path))),
  });
  if (view.readable.length + view.writable.length + view.hidden.length > MAX_MOUNTS) {
    const reason = `your rules single out more paths in the project than the ${MAX_MOUNTS} that its sandbox can cover`;
    const fix = 'Name whole folders in those rules to give it one.';
    launch.warnings = [...(launch.warnings ?? []), ...noShellWarnings(cli.agent.title, { kind: 'none', reason, fix })];
    writeRefusingShell(program, reason);
    return { readable: [], writable: [] };
  }
  const ofGit = Object.entries(await shellGitEnvironment(task.cwd, cli, task.scratchDir));
  writeShellWrapper(program, inner, {
    view,
    sockets,
    env: {
      ...env,
      ...pickVariables(hub.env, task.passEnv),
      ...task.copyVariables,
      ...Object.fromEntries(ofGit.filter(([name]) => HUB_GIT_VARIABLE.test(name))),
      ...variables,
      ...tempVariables(task.scratchDir),
      SHELL: inner.bash,
    },
  });
  return { readable: shown, writable: replaced.map(({ by }) => by) };
}

/** The mounts are made anew for each command, so one command must not be able to move a closed path from under them. */
function withPinnedFolders(view: DiskView): DiskView {
  const closed = [...view.readable, ...view.hidden].filter((path) => !view.writable.includes(path));
  const rules = writeRules({ writable: view.writable, protected: closed });
  return { ...view, writable: rules.flatMap(({ path, writable }) => (writable ? path : [])) };
}

/** The CLI's own folders and the files by which it signs in, which may lie in a folder that its shell sees. */
function signInPaths(task: Task, { access = {} }: Launch, home: string): string[] {
  const { workRoot } = projectOf(task);
  const isOpen = (path: string): boolean =>
    task.extraReads.some((shown) => isInside(shown, path)) || (isInside(workRoot, path) && !isInside(workRoot, home));
  const isData = (path: string): boolean => realPath(path) !== undefined && statSync(path).isFile() && !isProgram(path);
  return [...(access.writable ?? []), ...(access.readable ?? []).filter((path) => isData(path) && !isOpen(path))];
}
