import { HubError } from '../../common/errors.js';
import { asObject, asString } from '../../common/json.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Cli, Task } from '../agent.js';
import { askCli } from '../cli.js';
import { choseHostedProvider, hasProvider, HOSTED_PROVIDER } from './login.js';
import type { Persona } from './persona.js';
import { bannedBy, limitsModels, noProviderLeft, providerLimits } from './providers.js';
import { expandVariables } from './references.js';
import { writeConfigCopy, type ConfigSource, type UserConfig } from './user-config.js';

interface ModelSources {
  task: Task;
  cli: Cli;
  user: UserConfig;
  project: ConfigSource[];
  persona: Persona;
  launchDirectory: string;
}

/** No model leaves the choice to OpenCode, among the providers that the user has set up and every source allows. */
export async function chooseModel(choosing: ModelSources): Promise<{ model?: string; warning?: string }> {
  const { task, cli, user, project, persona } = choosing;
  const config = user.values;
  const sources = [...user.sources, ...project];
  const usualAgent = asObject(asObject(config.agent)[asString(config.default_agent) ?? 'build']);
  const named = task.model ?? persona.model ?? asString(usualAgent.model) ?? asString(config.model);
  // A reference to a file or a variable is left for OpenCode to expand.
  const model = named?.includes('{') ? undefined : named;
  const expanded = named === undefined ? undefined : expandVariables(named, cli.env);
  const known = expanded?.includes('{') ? undefined : expanded;
  const ban = known === undefined ? undefined : bannedBy(known, sources, cli.env);
  if (known !== undefined && ban === undefined) return { model };
  if (ban !== undefined && task.model) throw noProviderLeft(`${ban} does not allow the model ${task.model}.`);

  if (named === undefined && !(await hasProvider(cli, config))) {
    throw new HubError(
      'not_logged_in',
      'OpenCode has no credentials and no model, and would send the code to a free hosted model.',
      `Run \`${cli.agent.login}\`, or name a model.`,
    );
  }
  const limitsProviders = ({ values }: ConfigSource): unknown => values.enabled_providers ?? values.disabled_providers;
  if (ban === undefined && !sources.some(limitsModels) && !project.some(limitsProviders)) return {};

  const allowed = (await listModels(choosing)).filter((each) => bannedBy(each, sources, cli.env) === undefined);
  const preferred = sources
    .flatMap(({ values }) => asString(values.model) ?? [])
    .findLast((each) => allowed.includes(each));
  const substitute = preferred ?? allowed[0];
  const limit = ban ?? sources.findLast((source) => limitsModels(source) || limitsProviders(source))?.name ?? '';
  if (substitute === undefined) throw noProviderLeft(`No provider that you have set up is allowed by ${limit}.`);
  return { model: substitute, warning: `OpenCode used ${substitute}, because ${limit} limits its models.` };
}

async function listModels({ cli, user, project, launchDirectory }: ModelSources): Promise<string[]> {
  const limits = providerLimits([...user.sources, ...project], cli.env);
  if (!choseHostedProvider(cli, user.values, undefined)) limits.disabled_providers.push(HOSTED_PROVIDER);
  if (limits.enabled_providers?.length === 0) return [];
  const { stdout } = await withTempDirectory((temp) =>
    askCli(cli, ['models', '--pure'], {
      cwd: launchDirectory,
      env: writeConfigCopy({ ...user.values, ...limits }, temp),
    }),
  );
  return stdout.split(/\r?\n/).filter((line) => /^\S+\/\S/.test(line));
}
