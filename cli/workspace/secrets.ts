/** Other programs' credentials. They stay secret in a workspace that lies inside them. */
const STORES = [
  /\.ssh|\.gnupg|\.password-store|\.local\/share\/keyrings|\.secrets|\.envs/,
  /\.aws|\.azure|\.kube|\.config\/(gcloud|gh|rclone|git\/credentials)/,
  // Git's own folder holds remotes with their tokens, and every secret that was ever committed.
  /\.git|\.bare/,
];

const SECRET_NAMES = [
  // Environment files, but not the templates that people commit.
  /((\.(env|envrc|flaskenv|dev\.vars))([\d ._~-][^/]*)?|[^/]+\.env|([^/]+\.)?env\.(local|secrets?|dev|development|prod|production|stage|staging|test))(?<![._-](example|sample|template|tpl|dist|schema))/,
  /[^/]+\.env\.(dev|prod|stag)\w*/,
  // Private keys and their stores.
  /(id_(rsa|dsa|ecdsa|ed25519)|ssh_host_\w+_key)([._~-][^/]*)?(?<!\.pub)/,
  /[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|keychain(-db)?|ovpn)/,
  // Other programs' credentials.
  /[^/]+\.git\/config|\.gitconfig|\.git-credentials|\.hg\/hgrc|\.docker\/config\.json/,
  /[._]netrc|\.(npmrc|yarnrc\.yml|pypirc|pgpass|pg_service\.conf|my\.cnf|htpasswd|s3cfg|boto|dockercfg|terraformrc|vault-token)/,
  /\.m2\/settings\.xml|\.gradle\/gradle\.properties|\.(cargo|gem)\/credentials|\.(codex|composer)\/auth\.json|gh\/hosts\.yml|gcloud\/(credentials|access_tokens)\.db/,
  /\.?(secrets?|credentials)(\.[^/]+)?(?<![._-](example|sample|template))\.(json|ya?ml|toml|ini|txt|env|properties)/,
  /client_secret[^/]*\.json|[^/]*\.(tfstate|tfvars(\.json)?)|\.\w+_history|local\.settings\.json|wp-config\.php/,
];

/** Matches the end of a path, or of any folder on the way to it. */
function anyOf(names: RegExp[]): RegExp {
  return new RegExp(`(^|/)(${names.map(({ source }) => source).join("|")})(/|$)`);
}

const [STORE, SECRET_PATH] = [anyOf(STORES), anyOf([...STORES, ...SECRET_NAMES])];

/** Programs have modules of these names too, so they count only for a file that is no source code. */
const SECRET_FILE =
  /(^|\/)(secrets\/.+|secrets?|credentials|([^/]*[._-])?kubeconfig([._-][^/]*)?)$/s;
const SOURCE =
  /(\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|cs|swift|php|exs?|[ch](pp)?|vue|svelte|s?css|html|proto|tf|md|example|sample)|\/(makefile|dockerfile|(package|tsconfig)\.json|cargo\.toml|go\.mod))$/;

/** What editors, file managers and people add to the name of a copy. */
const COPY_MARK =
  /(?<=^|\/)(#|copy of )|(( -)? copy| \d+| ?\(\d+\)|[._-](bak|bkp|backup|old|orig|save|sw[op]|tmp|copy)\d*|[._-]\d+|[~#])+(?=[./]|$)/g;

/** File systems differ in which spellings are the same name, so all count. So does a copy's original. */
function spellingsOf(path: string): string[] {
  const plain = path
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return [plain, plain.replace(COPY_MARK, "")];
}

/** Takes a path with `/` between names. */
export function isSecretPath(path: string, isFile: boolean): boolean {
  const spellings = spellingsOf(path);
  if (spellings.some((each) => SECRET_PATH.test(each))) return true;
  const some = (pattern: RegExp): boolean => spellings.some((each) => pattern.test(each));
  return isFile && some(SECRET_FILE) && !some(SOURCE);
}

/** Takes a full path, whose upper folders may be called anything. */
export function isInStore(path: string): boolean {
  return spellingsOf(path).some((each) => STORE.test(each));
}

/** A first line with a key after it. Code that only quotes such a line is no key. */
const PRIVATE_KEY =
  /BEGIN [A-Z\d ]{0,30}PRIVATE KEY( BLOCK)? ?-{4,5}([ \t]{0,8}[\r\n]|(\\[rn]){1,2}[A-Za-z\d]|[\s\S]{0,200}?[A-Za-z\d+/]{40})|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z\d]{50}/;

export function holdsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}
