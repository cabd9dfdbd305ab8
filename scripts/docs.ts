// Regenerates the references from the definitions. With --check it changes nothing, and fails if one is out of date.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../src/common/files.js';
import { PACKAGE_ROOT } from '../src/package.js';
import { replaceSection } from './docs/markdown.js';
import { commandsReference, toolsReference, unexplainedErrorCodes } from './docs/reference.js';
import { envExample, settingsReference } from './docs/settings.js';

const read = (file: string): string => (readText(join(PACKAGE_ROOT, file)) ?? '').replaceAll('\r\n', '\n');
const withReference = (file: string, content: string): [string, string] => [
  file,
  replaceSection(read(file), 'generated', content),
];

const generated: [file: string, content: string][] = [
  withReference('docs/tools.md', toolsReference()),
  withReference('docs/settings.md', settingsReference()),
  withReference('docs/commands.md', await commandsReference()),
  ['.env.example', envExample()],
];

const problems = unexplainedErrorCodes(read('docs/troubleshooting.md')).map(
  (name) => `docs/troubleshooting.md does not explain ${name}.`,
);
for (const [file, content] of generated.filter(([file, content]) => read(file) !== content)) {
  if (process.argv.includes('--check')) problems.push(`${file} is out of date. Run \`npm run docs\`.`);
  else writeFileSync(join(PACKAGE_ROOT, file), content);
}
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
