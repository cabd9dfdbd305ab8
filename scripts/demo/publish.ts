import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { auditManifest, describeProblems } from './audit.js';
import { canonicalJson, PUBLIC_FILES, receiptFor, type Manifest } from './manifest.js';
import { demoPage } from './page.js';

/** Writes the public files, or throws and leaves the folder as it was. */
export function publish(folder: string, manifest: Manifest): void {
  const problems = auditManifest(manifest);
  if (problems.length > 0) throw new Error(`The recording fails the audit:\n${describeProblems(problems)}`);
  const page = demoPage(manifest);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, PUBLIC_FILES.manifest), canonicalJson(manifest));
  writeFileSync(join(folder, PUBLIC_FILES.receipt), canonicalJson(receiptFor(manifest)));
  writeFileSync(join(folder, PUBLIC_FILES.page), page);
}
