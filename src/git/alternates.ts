import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The file that lists the folders of other git directories' objects which `gitDir` can read. */
export function alternatesFile(gitDir: string): string {
  return join(gitDir, 'objects/info/alternates');
}

/** Lets `gitDir` read the objects of the git directory `lender`, and of no other. */
export function borrowObjects(gitDir: string, lender: string): void {
  writeFileSync(alternatesFile(gitDir), `${join(lender, 'objects')}\n`);
}

/** Lets `gitDir` read one more folder of objects. */
export function alsoBorrow(gitDir: string, objects: string): void {
  appendFileSync(alternatesFile(gitDir), `${objects}\n`);
}
