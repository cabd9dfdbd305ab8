import { HubError } from '../common/errors.js';
import type { Env } from '../config/setting.js';
import { binSetting, type Agent, type Executable } from './agent.js';
import { traceOf } from './programs-behind.js';
import { UNKNOWN } from './wrappers/shell-script.js';
import { plainlyStarted, wrapperVariables } from './wrappers/variables.js';

/** The variables by which the hub finds a CLI's settings and sign-in. The wrapper itself gives the CLI any other. */
const READ_BY_HUB =
  /^(?:CODEX|CLAUDE|COPILOT|GEMINI|OPENCODE|ANTHROPIC|OPENAI|XDG|AWS|GOOGLE|CLOUDSDK|AZURE)_|_(?:KEY|TOKEN|URL|PROXY)$|CERT|_CA_/i;
/** Variables that differ from run to run. */
const OF_THE_RUN = { PWD: UNKNOWN, TMPDIR: UNKNOWN, TMP: UNKNOWN, TEMP: UNKNOWN };
const SET_BY_HUB = '/set/by/the/hub';

interface Wrapped {
  /** What the hub takes into the CLI's environment. */
  variables: Env;
  /** The program to start in place of the wrapper. */
  program?: string;
}

/**
 * What a wrapper sets for its CLI, so that the hub reads the same settings and guards the same login. A wrapper that
 * would undo the hub's own variables is passed by if it does nothing else, and is otherwise refused.
 */
export function readWrapper(agent: Agent, executable: Executable, env: Env): Wrapped {
  const trace = traceOf(executable, env);
  if (!trace.isWrapper) return { variables: {} };
  const { folderVariables = [], heldVariables: { set: own = [], unset = [] } = {} } = agent;
  // Through git's variables the hub keeps a CLI's git from running the repository's programs.
  const set = [...own, 'GIT_CONFIG_COUNT'];
  const watched = ['HOME', ...folderVariables, ...set, ...unset];
  const changesTo = (given: Env): Env => wrapperVariables(trace, { ...given, ...OF_THE_RUN }, watched);
  const refuse = (reason: string, remedy: string): HubError => {
    const hint = `${remedy}, or set ${binSetting(agent)} to the program that it starts and give the hub its variables.`;
    return new HubError('invalid_setting', `${executable.path} is a wrapper that ${reason}.`, hint);
  };

  const changes = changesTo(env);
  if ('HOME' in changes && changes.HOME !== env.HOME)
    throw refuse(
      `changes HOME, so the hub would miss ${agent.title}'s settings and login`,
      `Have it set ${folderVariables[0] ?? 'another variable'} instead`,
    );
  const taken = Object.entries(changes).filter(([name, value]) => READ_BY_HUB.test(name) && !value?.includes(UNKNOWN));
  const held: Env = Object.fromEntries(
    [...set, ...unset].map((name) => [name, set.includes(name) ? SET_BY_HUB : undefined]),
  );
  // The wrapper still runs, and then sees what the hub took from it and what the hub sets.
  const inRun = changesTo({ ...env, ...Object.fromEntries(taken), ...held });
  const variables = Object.fromEntries(taken.filter(([name, value]) => name in held || inRun[name] === value));

  const overridden = Object.keys(held).find((name) => name in inRun && inRun[name] !== held[name]);
  const unknown = [...folderVariables, ...Object.keys(held)].find((name) => name in changes && !(name in variables));
  if (overridden === undefined && unknown === undefined) return { variables };
  const plain = plainlyStarted(trace, { ...env, ...OF_THE_RUN });
  if (plain) return plain;
  if (overridden !== undefined)
    throw refuse(
      `changes ${overridden}, by which the hub holds ${agent.title} to its mode`,
      'Reduce it to lines like `export NAME=value` and a last line `exec PROGRAM "$@"`',
    );
  throw refuse(
    `sets ${unknown} in a way that the hub cannot work out, so it would miss ${agent.title}'s settings and login`,
    `Set it in a shell script, outside any condition, as in \`export ${unknown}="$HOME/folder"\``,
  );
}
