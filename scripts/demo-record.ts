import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { print } from '../src/cli/output.js';
import { readJson } from '../src/common/files.js';
import { PACKAGE_ROOT } from '../src/package.js';
import { auditFolder, describeProblems } from './demo/audit.js';
import { buildManifest } from './demo/build-manifest.js';
import { manifestSchema, PUBLIC_FILES, PUBLIC_FOLDER, type Manifest } from './demo/manifest.js';
import { observe } from './demo/observe.js';
import { publish } from './demo/publish.js';
import { WORKSPACE, type ModelKind } from './demo/scenario.js';
import { showComparison } from './demo/show.js';
import { cleanRevision, verify } from './demo/verification.js';
import { prepare } from './support/prepare.js';
import { runScript } from './support/run-script.js';

await runScript(async () => {
  const { values } = parseArgs({ options: { live: { type: 'boolean' }, 'page-only': { type: 'boolean' } } });
  publish(PUBLIC_FOLDER, values['page-only'] ? recorded() : await record(values.live ? 'live' : 'scripted'));
  print(`Wrote ${Object.values(PUBLIC_FILES).join(', ')} in public-demo.`);
});

async function record(model: ModelKind): Promise<Manifest> {
  const revision = await cleanRevision(PACKAGE_ROOT);
  await prepare();
  const seen = await observe(model, WORKSPACE);
  // Shown before anything can fail, so that a live answer is not lost.
  showComparison(seen.comparison, model, WORKSPACE);
  return buildManifest(seen, await verify(PACKAGE_ROOT), revision);
}

/** Publishing writes a new receipt, so the old one must still vouch for the manifest. */
function recorded(): Manifest {
  const problems = auditFolder(PUBLIC_FOLDER).filter(({ rule }) => rule !== 'page');
  if (problems.length > 0) throw new Error(`Record the demo again:\n${describeProblems(problems)}`);
  return manifestSchema.parse(readJson(join(PUBLIC_FOLDER, PUBLIC_FILES.manifest)));
}
