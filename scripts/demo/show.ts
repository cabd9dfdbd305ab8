import { sideBySide, wrapLines } from '../../src/cli/columns.js';
import { paint, plain, print } from '../../src/cli/output.js';
import { paintStatus } from '../../src/cli/print-result.js';
import { formatDuration } from '../../src/common/format.js';
import type { RunResult } from '../../src/tools/results/to-result.js';
import { activityOf, withRelativePaths } from './activity.js';
import type { Comparison } from './demo-hub.js';
import { AGENT_IDS, AGENTS, MODEL_NOTICES, type ModelKind } from './scenario.js';

const PIPED_WIDTH = 120;
const SANDBOXES = { os: 'an OS sandbox', permissions: "the CLI's permission rules" } as const;

/** Prints both results, and then throws if either run failed. */
export function showComparison(comparison: Comparison, model: ModelKind, workspace: string): void {
  const { stdout } = process;
  print(`\n${formatComparison(comparison, model, workspace, stdout.isTTY ? stdout.columns : PIPED_WIDTH)}`);
  const failed = AGENT_IDS.filter((id) => !comparison[id].ok).map((id) => AGENTS[id]);
  if (failed.length > 0)
    throw new Error(`\n${failed.join(' and ')} failed. \`node dist/index.js doctor\` may say why.`);
}

export function formatComparison(comparison: Comparison, model: ModelKind, workspace: string, width: number): string {
  const blocks = AGENT_IDS.map((id) => withRelativePaths(block(AGENTS[id], comparison[id].result), workspace));
  const footer = [plain(comparison.note), paint('yellow', MODEL_NOTICES[model])];
  return [sideBySide(blocks, width), ...footer.map((text) => wrapLines(text, width).join('\n'))].join('\n\n');
}

function block(title: string, result: RunResult): string {
  const { status, durationMs, sandbox, finalMessage, error } = result;
  const { files } = activityOf(result);
  return [
    `${paint('bold', title)} ${paintStatus(status)} in ${formatDuration(durationMs)}`,
    ...(files.length > 0 ? [paint('dim', `Read ${files.join(', ')}`)] : []),
    ...(sandbox ? [paint('dim', `Held read-only by ${SANDBOXES[sandbox]}`)] : []),
    '',
    plain(finalMessage ?? '(no answer)'),
    ...(error ? [`${paint('red', error.code)}: ${plain(error.message)}`] : []),
  ].join('\n');
}
