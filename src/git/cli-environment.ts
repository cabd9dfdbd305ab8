import { join } from 'node:path';
import type { Env } from '../config/setting.js';
import { findSystemProgram } from '../process/find-program.js';
import { filtersOff, listSettingsDeep, type GitSetting } from './filters.js';
import { locateRepository } from './locate.js';
import { inertGitEnvironment, type GitCall, type GitConfig } from './run-git.js';

/** Settings that name a program for `git diff`, `git log` or `git show` to run. */
const PROGRAM_SETTING = /^(?:diff\.external|diff\.[^]*\.(?:command|textconv)|gpg\.(?:[^]*\.)?program)$/;

/** The environment in which the git commands that a CLI runs by itself in `cwd` start no program and write nothing. */
export async function cliGitEnvironment(cwd: string, call: GitCall): Promise<Env> {
  const settings = await settingsAround(cwd, call);
  const programs = settings.filter(({ key }) => PROGRAM_SETTING.test(key)).map(({ key }) => [key, ''] as const);
  const config = {
    ...filtersOff(settings),
    ...hooksOff(settings),
    ...Object.fromEntries(programs),
    // `git diff` rewrites the index even without optional locks.
    'diff.autoRefreshIndex': 'false',
  };
  // A partial clone would fetch missing objects through a command that its config names.
  return { ...inertGitEnvironment(call.env, config), GIT_ALLOW_PROTOCOL: 'none' };
}

/**
 * For a CLI whose shell shares its sandbox, where a filter can do no more than the agent. The user's own filters stay,
 * so that `git status` is right, and git-lfs stores its objects in `scratchDir`, because `.git` is read-only.
 */
export async function shellGitEnvironment(cwd: string, call: GitCall, scratchDir: string): Promise<Env> {
  const settings = await settingsAround(cwd, call);
  const ofRepository = settings.filter(({ scope }) => scope === 'local' || scope === 'worktree');
  const config = { ...filtersOff(ofRepository), ...hooksOff(settings), 'lfs.storage': join(scratchDir, 'lfs') };
  return inertGitEnvironment(call.env, config);
}

async function settingsAround(cwd: string, call: GitCall): Promise<GitSetting[]> {
  const repository = locateRepository(cwd);
  return repository && findSystemProgram('git', call.env) ? listSettingsDeep(repository, call) : [];
}

/** Hooks that the config declares are not in the hooks folder, so `core.hooksPath` does not reach them. */
function hooksOff(settings: GitSetting[]): GitConfig {
  const hooks = settings.flatMap(({ key }) => /^(hook\.[^]*)\.command$/.exec(key)?.[1] ?? []);
  return Object.fromEntries(hooks.map((hook) => [`${hook}.enabled`, 'false']));
}
