import type { Task } from './agent.js';
import { projectOf } from './project.js';

/** `prompt`, and in a worktree where that lies, since a task may name files by their paths in the checkout. */
export function withWorktreeBriefing(task: Task, prompt: string = task.prompt): string {
  if (task.origin === undefined) return prompt;
  const { root, workRoot } = projectOf(task);
  return `${prompt}\n\nIn this turn you work in a private copy of ${root}, which lies at ${workRoot}. A path under ${root} means the same path under ${workRoot}, so use that one. The original cannot be changed from here.`;
}

/** What an agent with a confined shell must know to run a test that needs a server. */
export function shellBriefing({ shell }: Task): string[] {
  if (shell?.kind !== 'confined') return [];
  return [
    'Shell commands have no network. Each has a loopback of its own, and its processes end with it, so start a server and whatever calls it in one command.',
  ];
}

/** A CLI would run a prompt with a leading slash as one of its own commands, and "succeed" without a model call. */
export function withoutLeadingSlash(prompt: string): string {
  return /^\s*\//.test(prompt) ? `Task:\n${prompt}` : prompt;
}
