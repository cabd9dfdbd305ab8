import { execa } from 'execa';
import { wrapLines } from '../../src/cli/columns.js';
import { paint, print, terminalWidth } from '../../src/cli/output.js';
import { entryPath } from '../../src/package.js';
import { createStage } from '../support/stage.js';
import { ATTEMPTS, plantProject, scriptedAttempt, SOLVE_TASK } from './scripted-solve.js';

const ROLES = { codex: ATTEMPTS.lucky, opencode: ATTEMPTS.gutsTest, claude: ATTEMPTS.right };
const CHECK = 'node --test';

export const SOLVE_NOTICE =
  'The model is scripted: each CLI was handed a fixed patch, which says nothing about its quality. The hub, the three CLIs, the checks and the ranking are real.';

/** Runs the `solve` command on a small project with a bug. Resolves to what it printed, unless that went to the terminal. */
export async function scriptedSolve(output: 'inherit' | 'pipe'): Promise<string> {
  const stage = await createStage();
  try {
    plantProject(stage);
    for (const [agent, files] of Object.entries(ROLES)) stage.model.play(agent, scriptedAttempt(stage.stateDir, files));
    const args = ['solve', SOLVE_TASK, '--check', CHECK, '--agents', Object.keys(ROLES).join(',')];
    const env = { ...stage.env, TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR };
    const options = {
      cwd: stage.repo,
      env,
      extendEnv: false,
      stdin: 'ignore',
      stdout: output,
      stderr: output,
    } as const;
    return (await execa(process.execPath, [entryPath('index'), ...args], options)).stdout ?? '';
  } finally {
    await stage.close();
  }
}

export async function showSolve(): Promise<void> {
  print(`\n${paint('bold', 'Three agents attempt one fix, with a scripted model')}`);
  print(`$ local-agent-hub solve "${SOLVE_TASK}" --check "${CHECK}" --agents ${Object.keys(ROLES).join(',')}\n`);
  await scriptedSolve('inherit');
  print(`\n${wrapLines(paint('yellow', SOLVE_NOTICE), terminalWidth()).join('\n')}`);
}
