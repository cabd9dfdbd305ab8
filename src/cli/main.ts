import { asHubError, HubError, toFailure, wordFailure } from '../common/errors.js';
import { nearestName } from '../config/nearest-name.js';
import type { Env } from '../config/setting.js';
import { createHub, logProblems } from '../hub/hub.js';
import { VERSION } from '../package.js';
import { redactDeep } from '../policy/redact.js';
import { watchForShutdown } from '../process/shutdown.js';
import { parseCommandLine, USAGE_EXIT_CODE, usageError } from './command.js';
import { COMMANDS } from './commands.js';
import { commandHelp, overview } from './help.js';
import { print, printJson } from './output.js';
import { printFailure } from './print-failure.js';

/** Runs one terminal command, and resolves to its exit code. */
export async function main([name = '', ...args]: string[], env: Env): Promise<number> {
  const hub = createHub(env);
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const show = (text: string): number => {
    print(text);
    return 0;
  };
  let signal: AbortSignal | undefined;
  try {
    if (['--version', '-v'].includes(name)) return show(VERSION);
    if (['--help', '-h', 'help'].includes(name)) {
      const [topic = ''] = args;
      return Object.hasOwn(COMMANDS, topic) ? await main([topic, '--help'], env) : show(await overview());
    }
    const load = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
    if (!load) throw usageError(`There is no command "${name}".${suggestCommand(name)}`);
    const { command } = await load();
    if (flags.includes('--help') || flags.includes('-h')) return show(commandHelp(name, command));

    logProblems(hub);
    signal = watchForShutdown().signal;
    // A command that is cut short must not look like a success.
    signal.addEventListener('abort', () => (process.exitCode = 130));
    return await command.run({ ...parseCommandLine(command, args), hub, signal });
  } catch (thrown) {
    // What a stop makes Node throw is no bug.
    const cause = signal?.aborted ? (asHubError(thrown) ?? cancelled()) : thrown;
    const failure = redactDeep(hub.redact, toFailure(cause));
    if (asksForJson(flags)) printJson({ ok: false, error: wordFailure(failure) });
    else printFailure(failure);
    return failure.code === 'invalid_argument' ? USAGE_EXIT_CODE : 1;
  }
}

function suggestCommand(typed: string): string {
  const name = typed.toLowerCase();
  const meant = ['undo', 'discard'].includes(name)
    ? `apply RUN --${name}`
    : nearestName(name, Object.keys(COMMANDS), 2);
  return meant === undefined ? '' : ` Did you mean "${meant}"?`;
}

/** Read from the bare arguments, since a command line that does not parse gets its error in JSON too. */
function asksForJson(flags: string[]): boolean {
  return flags.some((flag, index) =>
    /^--json$|^--format=json$/i.test(flag === '--format' ? `${flag}=${flags[index + 1]}` : flag),
  );
}

function cancelled(): HubError {
  return new HubError('cancelled', 'The command was cancelled.', 'Run it again if it is still wanted.');
}
