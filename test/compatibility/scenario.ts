// The calls that made the stored fixtures. The floor makes them again with today's hub, and compares the fields.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stage } from '../../scripts/support/stage.js';

export type Call = (tool: string, args?: Record<string, unknown>) => Promise<any>;

export type Command = (args: string[]) => PromiseLike<{ stdout: string }>;

export const ADVISOR_SESSION = 'shop:totals';
export const PATCHED = 'export const tax = 0.2;\n';

const cart = (bound: string) => `export function total(items) {
  let sum = 0;
  for (let i = 0; i ${bound} items.length; i++) sum += items[i].price;
  return sum;
}
`;

const LOOP = { file: 'src/cart.js', line: 3, quote: 'i <= items.length', severity: 'high' };
export const REVIEWS = {
  codex: {
    verdict: 'request_changes',
    summary: 'The loop now throws for every cart.',
    findings: [{ ...LOOP, title: 'Off-by-one in the loop bound', detail: 'The last pass reads past the end.' }],
  },
  opencode: {
    verdict: 'request_changes',
    summary: 'The total reads past the end of its list.',
    findings: [
      { ...LOOP, title: 'The loop bound is off by one', detail: 'The last pass reads past the end of the list.' },
      { file: 'src/pay.js', line: 9, quote: 'charge(total)', severity: 'low', title: 'No tax', detail: 'Add it.' },
    ],
  },
};

const ADVICE = {
  verdict: 'revise',
  summary: 'Count in cents.',
  confidence: 'high',
  recommendations: ['Store prices as integers.'],
  risks: ['Old orders hold fractions.'],
  checks: ['Sum an old order.'],
  openQuestions: ['Which currency?'],
};

/** The settings of the scenario. The scripted model also serves as the provider of the advice tools. */
export function scenarioEnv({ root, model }: Pick<Stage, 'root' | 'model'>) {
  return {
    TZ: 'UTC',
    AGENT_ALLOW_WRITE: 'true',
    ADVISOR_MODEL: 'scripted-advisor',
    ADVISOR_BASE_URL: `${model.url}/v1`,
    ADVISOR_STORE: 'file',
    ADVISOR_DATA_DIR: join(root, 'advisor'),
  };
}

export function scriptAnswers({ repo, model }: Pick<Stage, 'repo' | 'model'>) {
  const read = { read: join(repo, 'src/cart.js'), commentary: 'I will read the cart.' };
  model.play([read, ({ agent }) => ({ text: `It sums the prices, says ${agent}.` })]);
}

export function scriptAdvisor({ model }: Pick<Stage, 'model'>) {
  model.play([{ text: JSON.stringify(ADVICE) }]);
}

/** Commits a file and leaves a change to it, for the reviews. */
export function prepareRepository({ repo, git }: Pick<Stage, 'repo' | 'git'>) {
  mkdirSync(join(repo, 'src'));
  writeFileSync(join(repo, 'src/cart.js'), cart('<'));
  git('add', '.');
  git('commit', '--quiet', '--message', 'Add the cart');
  writeFileSync(join(repo, 'src/cart.js'), cart('<='));
}

/** Makes the calls that leave something stored, and gives each result by name. */
export async function playScenario(stage: Pick<Stage, 'repo' | 'model'>, call: Call) {
  const { repo: cwd, model } = stage;
  const results: Record<string, any> = {};
  const ask = { cwd, prompt: 'What does total do?' };

  scriptAnswers(stage);
  results.codexRun = await call('codex_run', ask);
  results.opencodeRun = await call('opencode_run', ask);
  results.claudeRun = await call('agent_run', { ...ask, agent: 'claude' });
  results.comparison = await call('agent_compare', ask);
  results.jobStart = await call('agent_compare', { ...ask, agents: ['claude', 'codex:gpt-5.5'], background: true });
  results.comparisonOfAgents = await call('agent_result', { run_id: results.jobStart.runId, wait_seconds: 150 });

  model.play([({ agent }) => ({ text: JSON.stringify(REVIEWS[agent]) })]);
  results.review = await call('agent_review', { cwd, agents: ['codex', 'opencode'] });

  model.play([{ status: 400, body: { error: { type: 'invalid_request_error', message: 'Scripted refusal.' } } }]);
  results.failedRun = await call('codex_run', ask);
  results.refusedRun = await call('codex_run', { ...ask, cwd: 'src' });

  model.play([{ shell: `echo '${PATCHED.trim()}' > src/tax.js` }, { text: 'I added the tax rate.' }]);
  const isolated = { mode: 'workspace_write', isolation: 'worktree' };
  results.worktreeRun = await call('codex_run', { cwd, prompt: 'Add a tax rate.', ...isolated });

  scriptAdvisor(stage);
  const session_id = ADVISOR_SESSION;
  results.consult = await call('consult_advisor', {
    session_id,
    kind: 'plan',
    question: 'Floats?',
    goal: 'Exact sums',
  });
  results.notes = await call('update_advisor_session', { session_id, decisions: ['Keep one currency'] });
  return results;
}

/** Makes the remaining calls, some of which undo what `playScenario` stored. */
export async function finishScenario(
  call: Call,
  command: Command,
  { worktreeRun, codexRun, review }: Record<string, any>,
) {
  const [run_id, session_id] = [worktreeRun.runId, ADVISOR_SESSION];
  const printed = async (...args: string[]) => JSON.parse((await command([...args, '--json'])).stdout);
  return {
    runsCommand: await printed('runs'),
    showCommand: await printed('show', run_id, '--part', 'diff'),
    reportCommand: await printed('report', run_id, '--out', '../page.html'),
    usageCommand: await printed('usage'),
    health: await call('agent_health'),
    list: await call('agent_result'),
    several: await call('agent_result', { run_id: [codexRun.runId, review.runId] }),
    answer: await call('agent_result', { run_id, part: 'answer' }),
    diff: await call('agent_result', { run_id, part: 'diff' }),
    events: await call('agent_result', { run_id, part: 'events' }),
    unknownRun: await call('agent_result', { run_id: 'none' }),
    cancel: await call('agent_cancel', { run_id }),
    apply: await call('agent_apply', { run_id }),
    advisorHealth: await call('advisor_health'),
    advisorSession: await call('get_advisor_session', { session_id }),
    reset: await call('reset_advisor_session', { session_id }),
  };
}
