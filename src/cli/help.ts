import { NAME } from '../package.js';
import { table, wrapLines } from './columns.js';
import type { Command } from './command.js';
import { COMMANDS } from './commands.js';
import { terminalWidth } from './output.js';

const RUN_HELP = "RUN is a run's id, its start or its end, or `last` for the latest run in this repository.";

function twoColumns(rows: (readonly [string, string])[]): string {
  return table(
    rows.map(([left, right]) => [`  ${left}`, right]),
    terminalWidth(),
  );
}

export async function overview(): Promise<string> {
  const rows = await Promise.all(
    Object.entries(COMMANDS).map(async ([name, load]) => [name, (await load()).command.summary] as const),
  );
  return [
    `Usage: ${NAME} [COMMAND] [--env-file FILE]`,
    'With no command it serves MCP.',
    twoColumns(rows),
    wrapLines(RUN_HELP, terminalWidth()).join('\n'),
    `Run "${NAME} COMMAND --help" for a command's options.`,
  ].join('\n\n');
}

export function commandHelp(name: string, command: Command): string {
  const rows = Object.entries(command.options).map(([option, { short, value, help }]) => {
    return [`${short ? `-${short}, ` : ''}--${option}${value ? ` ${value}` : ''}`, help] as const;
  });
  const usage = `Usage: ${NAME} ${name} ${command.usage}`.trimEnd();
  const summary = command.usage.startsWith('RUN') ? `${command.summary}\n${RUN_HELP}` : command.summary;
  return [usage, wrapLines(summary, terminalWidth()).join('\n'), twoColumns(rows)].filter(Boolean).join('\n\n');
}
