import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** Variables that name a toolchain or certificates. A sandbox lets a run read what they point to. */
export const LOCATION_VARIABLES = [
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "JAVA_HOME",
  "MAVEN_HOME",
  "GRADLE_HOME",
  "GOROOT",
  "RUSTUP_HOME",
  "DOTNET_ROOT",
  "ANDROID_HOME",
  "PYENV_ROOT",
  "RBENV_ROOT",
  "ASDF_DATA_DIR",
  "DEVELOPER_DIR",
  "SDKROOT",
] as const;

/** Registry mirrors in the service's environment are passed to runs, unless the URL holds credentials. */
const MIRROR_VARIABLES = [
  "npm_config_registry",
  "NPM_CONFIG_REGISTRY",
  "YARN_NPM_REGISTRY_SERVER",
  "COREPACK_NPM_REGISTRY",
  "PIP_INDEX_URL",
  "UV_DEFAULT_INDEX",
  "UV_INDEX_URL",
  "GOPROXY",
];

const INHERITED = new Set<string>([
  "PATH",
  "LANG",
  "LANGUAGE",
  "TZ",
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  ...["ALL", "COLLATE", "CTYPE", "MESSAGES", "MONETARY", "NUMERIC", "TIME"].map((part) => `LC_${part}`),
  ...LOCATION_VARIABLES,
]);

/** Version managers look under `HOME` unless told otherwise, and a run has a different one. */
const MANAGER_DEFAULTS = {
  RUSTUP_HOME: ".rustup",
  PYENV_ROOT: ".pyenv",
  RBENV_ROOT: ".rbenv",
  ASDF_DATA_DIR: ".asdf",
};

/** Java takes its home from the user's account, not from `HOME`. Maven splits these options at spaces. */
export function mavenEnvironment(home: string, options = ""): Record<string, string> {
  return /\s/.test(home) ? {} : { MAVEN_OPTS: `-Duser.home=${home} ${options}`.trim() };
}

export function inheritedEnvironment(): Record<string, string> {
  const env: Record<string, string> = {};
  for (const [name, directory] of Object.entries(MANAGER_DEFAULTS)) {
    const path = join(homedir(), directory);
    if (existsSync(path)) env[name] = path;
  }
  for (const name of INHERITED) {
    const value = process.env[name];
    if (value !== undefined) env[name] = value;
  }
  for (const name of MIRROR_VARIABLES) {
    const value = process.env[name];
    if (value && !/\/\/[^/]*@|\?/.test(value)) env[name] = value;
  }
  return env;
}
