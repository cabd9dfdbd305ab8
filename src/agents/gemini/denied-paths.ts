import { join } from 'node:path';
import { asString } from '../../common/json.js';
import { isInside, relativePosix } from '../../common/paths.js';
import type { Task } from '../agent.js';
import { checkoutPath, projectOf, readConfigText } from '../project.js';
import { matchesPathGlob } from '../wildcard.js';
import { appliesTo } from './rules.js';
import { customIgnoreFiles } from './run-settings.js';
import { valueAt, type Settings } from './settings.js';
import type { Restrictions } from './tools.js';

type PathTest = (path: string) => boolean;

/** Makes the test for an absolute path for which a policy turns down `tool`, under any name that the model might use. */
export function policyDenialTest(task: Task, { ofUser, ofOrganisation }: Restrictions, tool: string): PathTest {
  const project = projectOf(task);
  const rules = [...ofOrganisation, ...ofUser]
    .filter((rule) => appliesTo(rule, tool))
    .flatMap(({ argsPattern, decision }) => {
      const pattern = compile(asString(argsPattern));
      return pattern ? { pattern, denies: decision !== 'allow' } : [];
    });
  // The form in which Gemini CLI matches a call's arguments.
  const isDenied = (name: string): boolean =>
    rules.find(({ pattern }) => pattern.test(`{\0"file_path":${JSON.stringify(name)}\0}`))?.denies === true;
  return (path) => {
    if (rules.length === 0) return false;
    const original = checkoutPath(project, path);
    return [original, relativePosix(project.directory, original)].some(isDenied);
  };
}

/** Makes the test for an absolute path that `.geminiignore`, or an ignore file of the settings, keeps from being read. */
export function ignoreFileTest(task: Task, settings: Settings): PathTest {
  const { directory } = projectOf(task);
  const isRespected = valueAt(settings.user, 'context.fileFiltering.respectGeminiIgnore') !== false;
  const patterns = [...(isRespected ? ['.geminiignore'] : []), ...customIgnoreFiles(task, settings)]
    .flatMap((name) => (readConfigText(join(directory, name)) ?? '').split('\n'))
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map((line) => {
      const glob = line.replace(/^!/, '');
      // As in .gitignore, a bare name matches at any depth.
      return { glob: /\/./.test(glob) ? glob : `**/${glob}`, ignores: glob === line };
    });
  return (path) =>
    isInside(directory, path) &&
    patterns.findLast(({ glob }) => matchesPathGlob(glob, relativePosix(directory, path)))?.ignores === true;
}

/** Gemini CLI passes over a rule whose pattern is not valid. */
function compile(pattern: string | undefined): RegExp | undefined {
  try {
    return pattern === undefined ? undefined : new RegExp(pattern);
  } catch {
    return undefined;
  }
}
