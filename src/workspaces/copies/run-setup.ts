import { join } from 'node:path';
import { DURATIONS } from '../../common/durations.js';
import { messageOf } from '../../common/errors.js';
import { oneLine } from '../../common/text.js';
import { PROJECT_CONFIG_NAME, readProjectConfig, type ProjectConfig } from '../../config/project-config.js';
import { isAtOrBelow, outermost, parentsOf } from '../../git/paths.js';
import { splitNul, type Git } from '../../git/run-git.js';
import type { Hub } from '../../hub/hub.js';
import { listSome } from '../list-some.js';
import { findCommandRunner, type RunnerOptions } from './command-runner.js';
import { exclusiveGit, type PrivateCopy } from './copy.js';
import { isVirtualEnvironment } from './python-environments.js';

const SHOWN_COMMAND_CHARS = 80;
const SHOWN_OUTPUT_CHARS = 400;

export interface SetupOptions extends RunnerOptions {
  onStart?: () => void;
  /** Takes the place of the copy's project file. */
  project?: ProjectConfig;
}

/**
 * Runs the project's `setup`, if it has one, in a fresh copy. The result's `included` also has what that created, so
 * that it stays out of the patch. A setup that fails or cannot run is a warning. The caller checks the write gate.
 */
export async function runSetup(
  hub: Hub,
  copy: PrivateCopy,
  { onStart, project, ...options }: SetupOptions,
): Promise<{ included: string[]; warnings: string[] }> {
  const { setup: command } = project ?? readProjectConfig(copy.tree);
  if (command === undefined) return { included: copy.included, warnings: [] };
  onStart?.();
  const name = `The setup in ${PROJECT_CONFIG_NAME} (${oneLine(hub.redact(command), SHOWN_COMMAND_CHARS)})`;
  const warnings: string[] = [];
  try {
    const runner = await findCommandRunner(hub, options);
    const timeoutMs = DURATIONS.setup;
    const { exitCode, timedOut, output } = await runner.run(copy, { command, timeoutMs, signal: options.signal });
    const ending = timedOut
      ? `did not finish within ${timeoutMs / 1000} s`
      : `failed with exit code ${String(exitCode)}`;
    const lastWords = hub.redact(output).trim().slice(-SHOWN_OUTPUT_CHARS);
    if (exitCode !== 0) warnings.push(`${name} ${ending}${lastWords ? `: ${lastWords}` : '.'}`);
    warnings.push(...runner.warnings);
  } catch (error) {
    options.signal?.throwIfAborted();
    warnings.push(`${name} did not run. ${messageOf(error)}`);
  }

  const git = exclusiveGit(hub.env, copy);
  const changed = await restoreFiles(git);
  if (changed.length > 0)
    warnings.push(`${name} changed files of the project, which were put back: ${listSome(changed)}.`);
  return { included: [...copy.included, ...(await listCreated(git, copy))], warnings };
}

/** A changed file would be taken for the agent's work. Resolves to those that were put back. */
async function restoreFiles(git: Git): Promise<string[]> {
  await git(['update-index', '-q', '--refresh']);
  const { stdout, stdoutBytes: input } = await git(['diff-files', '--name-only', '-z']);
  if (stdout) await git(['checkout-index', '--force', '--index', '-z', '--stdin'], { input });
  return splitNul(stdout);
}

/** A new folder is listed whole only if the agent's own work cannot belong there. */
async function listCreated(git: Git, { tree, included }: PrivateCopy): Promise<string[]> {
  const list = async (...options: string[]): Promise<string[]> =>
    splitNul((await git(['ls-files', '-z', '--others', '--exclude-standard', ...options])).stdout).map((path) =>
      path.replace(/\/$/, ''),
    );
  const paths = [...(await list()), ...(await list('--ignored', '--directory'))];
  // Git also lists a folder that merely holds nothing but ignored files.
  const parents = new Set(paths.flatMap(parentsOf));
  const installs = [...parents].filter(
    (path) => /(?:^|\/)node_modules$/.test(path) || isVirtualEnvironment(join(tree, path)),
  );
  const known = new Set(included);
  return outermost([...installs, ...paths.filter((path) => !parents.has(path))]).filter(
    (path) => !isAtOrBelow(known, path),
  );
}
