/** Codex's arguments for running `command` with no model, in the sandbox that `runArgs` give a run's commands. */
export function sandboxTrialArguments(runArgs: string[], command: string[]): string[] {
  const config = runArgs.flatMap((argument, index) => {
    if (argument === '-s') return ['-c', `sandbox_mode="${runArgs[index + 1] ?? ''}"`];
    return argument === '-c' ? runArgs.slice(index, index + 2) : [];
  });
  return ['sandbox', ...config, '--', ...command];
}
