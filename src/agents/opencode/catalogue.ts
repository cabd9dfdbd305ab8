// OpenCode spends half of its start on the thousands of models in its catalogue. So a run gets a catalogue that has
// every provider, but the models of only those that it may use. Whenever that is in doubt, it keeps the whole one.
import { createHash } from 'node:crypto';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../common/files.js';
import { asArray, asObject, asString, isObject, parseJson, type JsonObject } from '../../common/json.js';
import type { Cli, Task } from '../agent.js';
import { cachedOutput } from '../probe-cache.js';
import { cliBinaries } from '../programs-behind.js';
import { readBuiltInCatalogue } from './built-in-catalogue.js';
import { openCodeFolders } from './folders.js';
import { HOSTED_PROVIDER, storedLogins } from './login.js';
import { expandVariables } from './references.js';

const USUAL_SOURCE = 'https://models.opencode.ai';

/** Gives one part of a catalogue, or undefined if the catalogue cannot be read. `name` is what it is cached under. */
type Catalogue = (name: string, pick: (whole: JsonObject) => JsonObject) => Promise<JsonObject | undefined>;

/** The file for OPENCODE_MODELS_PATH: the user's own, a trimmed one, or none. `config` is all that the run will load. */
export async function chooseCatalogue(
  task: Task,
  cli: Cli,
  config: JsonObject,
  model?: string,
): Promise<string | undefined> {
  if (cli.env.OPENCODE_MODELS_PATH !== undefined) return cli.env.OPENCODE_MODELS_PATH;
  try {
    const trimmed = await trimCatalogue(task, cli, config, model);
    if (!trimmed) return undefined;
    const file = join(task.tempDir, 'models.json');
    writeFileSync(file, JSON.stringify(trimmed));
    return file;
  } catch {
    // A binary that cannot be read costs only time.
    return undefined;
  }
}

async function trimCatalogue(
  task: Task,
  cli: Cli,
  config: JsonObject,
  model?: string,
): Promise<JsonObject | undefined> {
  const modelsOf = (holders: unknown[]): string[] => holders.flatMap((each) => asString(asObject(each).model) ?? []);
  const ofAgents = modelsOf([config.agent, config.mode].flatMap((agents) => Object.values(asObject(agents))));
  // A session goes on with the model that it last had, which only OpenCode knows.
  if (model === undefined && task.session) return undefined;
  const candidates = model === undefined ? [...modelsOf([config]), ...recentModels(cli)] : [model];
  const named = [...candidates, ...ofAgents, asString(config.small_model) ?? []]
    .flat()
    .map((name) => expandVariables(name, cli.env));
  const [main] = named;
  if (main === undefined || candidates.length === 0 || named.some((name) => name.includes('{'))) return undefined;

  const catalogue = openCatalogue(cli);
  const providers = await catalogue('providers', withoutModels);
  if (!providers) return undefined;
  const hasKey = (id: string): boolean => asArray(asObject(providers[id]).env).some((name) => cli.env[String(name)]);
  const used = new Set([
    ...named.map((name) => splitModel(name).provider),
    ...Object.keys({ ...asObject(config.provider), ...storedLogins(cli) }),
    // OpenCode chooses among all that are signed in, if it cannot use a recent model.
    ...(model === undefined ? [HOSTED_PROVIDER, ...Object.keys(providers).filter(hasKey)] : []),
  ]);
  for (const id of Object.keys(providers).filter((each) => used.has(each))) {
    providers[id] = await catalogue(`provider ${id}`, (whole) => asObject(whole[id]));
    if (!providers[id]) return undefined;
  }
  return isListed(main, providers) || isListed(main, asObject(config.provider)) ? providers : undefined;
}

/** The downloaded catalogue is read afresh for each run. Parts of the built-in one are kept until the binary changes. */
function openCatalogue(cli: Cli): Catalogue {
  const source = cli.env.OPENCODE_MODELS_URL || USUAL_SOURCE;
  const suffix = source === USUAL_SOURCE ? '' : `-${createHash('sha1').update(source).digest('hex')}`;
  const file = join(openCodeFolders(cli.env).cache, `models${suffix}.json`);
  if (existsSync(file)) {
    const whole = statSync(file).isFile() ? readJson(file) : undefined;
    return (_, pick) => Promise.resolve(isObject(whole) ? pick(whole) : undefined);
  }

  const [binary, ...others] = cliBinaries(cli);
  let reading: Promise<JsonObject | undefined> | undefined;
  return async (name, pick) => {
    if (binary === undefined || others.length > 0) return undefined;
    const text = await cachedOutput(cli, ['built-in catalogue', name], async () => {
      const whole = await (reading ??= readBuiltInCatalogue(binary));
      return JSON.stringify(whole ? pick(whole) : null);
    });
    const part = parseJson(text);
    return isObject(part) ? part : undefined;
  };
}

function withoutModels(whole: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(whole).map(([id, entry]) => [id, { ...asObject(entry), models: {} }]));
}

/** The models last chosen in OpenCode's own interface. It takes the first that it can use, if no config names one. */
function recentModels({ env }: Cli): string[] {
  return asArray(asObject(readJson(join(openCodeFolders(env).state, 'model.json'))).recent)
    .map(asObject)
    .map(({ providerID, modelID }) => `${asString(providerID) ?? ''}/${asString(modelID) ?? ''}`);
}

function isListed(model: string, providers: JsonObject): boolean {
  const { provider, id } = splitModel(model);
  return Object.entries(asObject(asObject(providers[provider]).models)).some(([name, entry]) => {
    // Each mode of a model, such as "fast", is a model too.
    const modes = Object.keys(asObject(asObject(asObject(entry).experimental).modes));
    return name === id || modes.some((mode) => `${name}-${mode}` === id);
  });
}

function splitModel(model: string): { provider: string; id: string } {
  const [provider = '', ...rest] = model.split('/');
  return { provider, id: rest.join('/') };
}
