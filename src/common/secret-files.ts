const SECRET_FILES = [
  /(?:^|\/)\.env(?:[._-][^/]*|rc)?$|\.env$/,
  /\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate|tfstate\.backup)$/,
  /(?:^|\/)id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^/.]*)?$/,
  /(?:^|\/)(?:\.(?:npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials|dev\.vars|dockercfg)|_netrc|kubeconfig)$/,
  /(?:^|\/)\.?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|txt|properties))?$/,
  /(?:^|\/)(?:service[-_]?account|client_secret)[^/]*\.json$/,
  /(?:^|\/)\.(?:docker\/config\.json|kube\/config)$/,
];
const TEMPLATE = /[._-](?:example|sample|template|dist)(?:\.env)?$/;

/** Whether a path, with forward slashes, has the name of a file that usually holds keys or passwords. */
export function holdsSecrets(file: string): boolean {
  const name = file.toLowerCase();
  return !TEMPLATE.test(name) && SECRET_FILES.some((pattern) => pattern.test(name));
}
