import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { print } from '../src/cli/output.js';
import { readJson } from '../src/common/files.js';
import { auditFolder, describeProblems } from './demo/audit.js';
import { PUBLIC_FILES, PUBLIC_FOLDER, receiptFor } from './demo/manifest.js';
import { runScript } from './support/run-script.js';

await runScript(() => {
  const [folder = PUBLIC_FOLDER] = parseArgs({ allowPositionals: true }).positionals;
  const problems = auditFolder(folder);
  if (problems.length > 0) throw new Error(`The public demo fails its audit:\n${describeProblems(problems)}`);
  const { status, manifestSha256 } = receiptFor(readJson(join(folder, PUBLIC_FILES.manifest)));
  print(JSON.stringify({ status, manifestSha256 }));
});
