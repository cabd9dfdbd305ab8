import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { findHelper } from '../../../scripts/support/helper-programs.js';

const HOSTS = [
  '*.openai.com',
  'chatgpt.com',
  '*.chatgpt.com',
  '*.anthropic.com',
  '*.claude.com',
  'claude.ai',
  '*.x.ai',
  '*.googleapis.com',
];
const CONFIG = `[req]
distinguished_name = name
[name]
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[server]
extendedKeyUsage = serverAuth
subjectAltName = ${HOSTS.map((host) => `DNS:${host}`).join(', ')}
`;

let made: { ca: string; cert: string; key: string } | undefined;

/** A CA that lasts a day, and its certificate for the providers' hosts, as PEM. The CA's key is thrown away. */
export function testCertificates() {
  if (made) return made;
  const cwd = mkdtempSync(join(tmpdir(), 'hub-ca-'));
  const openssl = (line: string) => execaSync(findHelper('openssl') ?? 'openssl', line.split(' '), { cwd });
  const read = (name: string) => readFileSync(join(cwd, name), 'utf8');
  try {
    writeFileSync(join(cwd, 'config'), CONFIG);
    for (const name of ['ca', 'server']) openssl(`ecparam -name prime256v1 -genkey -noout -out ${name}.key`);
    openssl('req -config config -x509 -new -sha256 -key ca.key -subj /CN=test-ca -days 1 -extensions ca -out ca.pem');
    openssl('req -config config -new -key server.key -subj /CN=test-server -out server.csr');
    openssl(
      'x509 -req -sha256 -in server.csr -CA ca.pem -CAkey ca.key -set_serial 2 -days 1 ' +
        '-extfile config -extensions server -out server.pem',
    );
    return (made = { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key') });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
