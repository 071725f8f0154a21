/** Each is matched against the end of a path, or of any folder on the way to it. */
const SECRET_NAMES = [
  // Environment files, but not the templates that people commit.
  /(\.env([._~-][^/]*)?|[^/]+\.env(\.(local|bak|old|orig|backup|dev\w*|prod\w*|stag\w*|test)|~)?)(?<![._-](example|sample|template|tpl|dist|schema))/,
  /\.envrc|\.flaskenv|\.dev\.vars/,
  // Private keys and their stores.
  /(id_(rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key)([._~-][^/]*)?(?<!\.pub)/,
  /[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|keychain(-db)?|ovpn)/,
  /\.ssh|\.gnupg|\.password-store|\.local\/share\/keyrings/,
  // Git's own folder holds remotes with their tokens, and every secret that was ever committed.
  /\.git|[^/]+\.git\/config|\.gitconfig|\.git-credentials|\.config\/git\/credentials/,
  // Other programs' credentials.
  /[._]netrc|\.(npmrc|yarnrc\.yml|pypirc|pgpass|my\.cnf|htpasswd|s3cfg|boto|dockercfg|terraformrc|vault-token)/,
  /\.aws|\.azure|\.kube|kubeconfig|\.docker\/config\.json|\.config\/(gcloud|gh|rclone)/,
  /\.m2\/settings\.xml|\.gradle\/gradle\.properties|\.(cargo|gem)\/credentials|\.(codex|composer)\/auth\.json/,
  /\.?(secrets?|credentials)(\.[^/]+)?(?<![._-](example|sample|template))\.(json|ya?ml|toml|ini|txt|env|properties)/,
  /client_secret[^/]*\.json|[^/]*\.(tfstate(\.backup)?|tfvars(\.json)?)|\.\w+_history/,
];

const SECRET_PATH = new RegExp(`(^|/)(${SECRET_NAMES.map(({ source }) => source).join("|")})(/|$)`);

/** Takes a path with `/` between names. File systems differ in which spellings are the same name, so all count. */
export function isSecretPath(path: string): boolean {
  return SECRET_PATH.test(
    path
      .normalize("NFKC")
      .toLowerCase()
      .replace(/\p{Default_Ignorable_Code_Point}/gu, ""),
  );
}

/** A first line with a key after it. Code that only quotes such a line is no key. */
const PRIVATE_KEY =
  /BEGIN [A-Z\d ]{0,30}PRIVATE KEY( BLOCK)? ?-{4,5}([ \t]{0,8}[\r\n]|(\\[rn]){1,2}[A-Za-z\d]|[\s\S]{0,200}?[A-Za-z\d+/]{40})|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z\d]{50}/;

export function holdsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}
