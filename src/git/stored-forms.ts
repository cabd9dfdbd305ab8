import { createHash, createHmac } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findBlobs, readBlobBytes } from './blobs.js';
import type { Git } from './run-git.js';

// Git LFS and git-crypt both store a checksum of the file, so a file can be compared with a blob without the filter.

/** What a blob says about the file that it was made from. git-crypt keeps only the start of its checksum. */
export interface StoredForm {
  kind: 'lfs' | 'git-crypt';
  size: number;
  checksum: string;
}

export interface StoredBlob {
  size: number;
  form?: StoredForm;
}

interface Hasher {
  update(chunk: Buffer): unknown;
  digest(encoding: 'hex'): string;
}

/** With an extension, a pointer describes the extension's output and not the file, and does not match. */
const LFS_POINTER = /^version https:\/\/git-lfs\S+\noid sha256:(\w{64})\nsize (\d+)\n/;
const MAX_POINTER_BYTES = 1024;

/** An encrypted blob is this mark, the start of the file's HMAC, and as many bytes as the file has. */
const CRYPT_MARK = '\0GITCRYPT\0';
const CRYPT_OVERHEAD_BYTES = 22;
const CRYPT_KEY_HEADER_BYTES = 16;
const CRYPT_HMAC_FIELD = 5;

/** Git hands over only whole blobs, so this bounds both one blob and one batch. */
const MAX_READ_BYTES = 32_000_000;

export function isGitCrypt(filter: string): boolean {
  return /^git-crypt(?:-[\w-]+)?$/.test(filter);
}

export async function readStoredBlobs(
  git: Git,
  ids: string[],
  mayBeEncrypted: boolean,
): Promise<Map<string, StoredBlob>> {
  const blobs = new Map<string, StoredBlob>();
  if (ids.length === 0) return blobs;
  const found = [...(await findBlobs(git, ids)).values()];
  for (const { id, size } of found) blobs.set(id, { size });

  const unread = found.filter(({ size }) => size <= (mayBeEncrypted ? MAX_READ_BYTES : MAX_POINTER_BYTES));
  while (unread.length > 0) {
    let bytes = 0;
    const count = unread.findIndex(({ size }) => (bytes += size) > MAX_READ_BYTES);
    const batch = unread.splice(0, count < 0 ? unread.length : count);
    for (const [id, blob] of await readBlobBytes(git, batch)) blobs.set(id, { size: blob.length, form: formOf(blob) });
  }
  return blobs;
}

function formOf(blob: Buffer): StoredForm | undefined {
  const start = blob.toString('latin1', 0, MAX_POINTER_BYTES);
  const [, oid, size] = LFS_POINTER.exec(start) ?? [];
  if (oid) return { kind: 'lfs', size: Number(size), checksum: oid };
  if (!start.startsWith(CRYPT_MARK)) return undefined;
  const checksum = blob.toString('hex', CRYPT_MARK.length, CRYPT_OVERHEAD_BYTES);
  return { kind: 'git-crypt', size: blob.length - CRYPT_OVERHEAD_BYTES, checksum };
}

/** Whether the blob was made from this file. Undefined if its form does not tell. */
export async function matchesForm(
  form: StoredForm | undefined,
  file: Buffer,
  size: number,
  { gitDir, filter = '' }: { gitDir: string; filter?: string },
): Promise<boolean | undefined> {
  if (!form) return undefined;
  if (form.size !== size) return false;
  if (form.kind === 'lfs') return form.checksum === (await digestFile(file, createHash('sha256')));
  const key = readHmacKey(gitDir, filter);
  return key && (await digestFile(file, createHmac('sha1', key))).startsWith(form.checksum);
}

/** Only the key that makes checksums is used, and never the one that decrypts. */
function readHmacKey(gitDir: string, filter: string): Buffer | undefined {
  if (!isGitCrypt(filter)) return undefined;
  try {
    const file = readFileSync(join(gitDir, 'git-crypt/keys', filter.slice('git-crypt-'.length) || 'default'));
    // A field is a number, a length and its bytes. The number 0, alone, ends a group of fields.
    for (let at = CRYPT_KEY_HEADER_BYTES; at < file.length;) {
      const field = file.readUInt32BE(at);
      const end = field === 0 ? at + 4 : at + 8 + file.readUInt32BE(at + 4);
      if (field === CRYPT_HMAC_FIELD) return file.subarray(at + 8, end);
      at = end;
    }
  } catch {
    // Without a key that can be read, only the size can be compared.
  }
  return undefined;
}

export async function digestFile(file: Buffer, hash: Hasher): Promise<string> {
  for await (const chunk of createReadStream(file)) hash.update(chunk as Buffer);
  return hash.digest('hex');
}
