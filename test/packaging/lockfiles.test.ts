import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/package.js';

// npm leaves out a platform's binary that its registry lacks, and then does not install it on that platform.
test.each(['.', 'fixtures/real-clis'])(
  "the lockfile in %s has every platform's binaries, and no registry",
  (folder) => {
    const text = readFileSync(join(PACKAGE_ROOT, folder, 'package-lock.json'), 'utf8');
    const packages = Object.entries<any>(JSON.parse(text).packages);
    const locked = new Set(packages.map(([path]) => path.split('node_modules/').at(-1)));
    const optional = packages.flatMap(([, entry]) => Object.keys(entry.optionalDependencies ?? {}));
    expect(optional.filter((name) => /darwin|win32|windows/.test(name))).not.toEqual([]);
    expect(optional.filter((name) => !locked.has(name))).toEqual([]);
    expect(packages.filter(([, entry]) => 'resolved' in entry)).toEqual([]);
  },
);
