import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Metafile, Plugin } from 'esbuild';

/** Writes the licence of every package in the bundle beside it. */
export const licenses: Plugin = {
  name: 'licenses',
  setup(build) {
    build.initialOptions.metafile = true;
    build.onEnd(({ metafile }) => {
      if (!metafile) return;
      const notices = [...bundledPackages(metafile)].sort().map(notice);
      const text = ['The files in this folder contain code from the packages below.', ...notices];
      writeFileSync('dist/THIRD_PARTY_LICENSES.txt', `${text.join(`\n\n${'='.repeat(80)}\n`)}\n`);
    });
  },
};

function bundledPackages({ outputs }: Metafile): Set<string> {
  const files = Object.values(outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .map(([file]) => file);
  return new Set(
    files.flatMap((file) => {
      const folder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file)?.[0];
      return folder ? [folder, ...inlinedPackages(file)] : [];
    }),
  );
}

/** The MCP SDK ships with other packages built in, marked by comments and without their licences. */
function inlinedPackages(file: string): string[] {
  const marks = readFileSync(file, 'utf8').matchAll(/^\/\/#region .*\/(node_modules\/(?:@[^/]+\/)?[^/]+)\//gm);
  return [...marks].map(([, folder = '']) => folder);
}

function notice(folder: string): string {
  const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as Record<string, string | undefined>;
  const texts = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => !file.includes('node_modules'))
    .filter((file) => /^(?:licen[cs]e|notice|copying)(?:-\w+)?(?:\.md|\.txt)?$/i.test(basename(file)))
    .sort()
    .flatMap((file) => readIfFile(join(folder, file)));
  const heading = `${String(manifest.name)} (${manifest.license ?? 'see below'})`;
  return [heading, ...(texts.length > 0 ? texts : ['This package names its licence and ships no text of it.'])].join(
    '\n\n',
  );
}

function readIfFile(file: string): string[] {
  return statSync(file).isFile() ? [readFileSync(file, 'utf8').trim()] : [];
}
