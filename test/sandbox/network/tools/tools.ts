import { devNull } from "node:os";
import { execaSync } from "execa";
import { GO_SUM, pom } from "./packages.js";

export const UNLISTED = "packages.example.invalid";
const ELSEWHERE = `https://${UNLISTED}`;
const TOLD = `Countersign does not let this run reach ${UNLISTED} (not in network.allow)`;

export interface Tool {
  name: string;
  /** The variable that names its installation. Outside /usr and /opt, a sandbox shows too little of it otherwise. */
  home?: { variable: string; program: string };
  /** The project that wants the package. */
  files?: Record<string, string>;
  /** Installs the package, and prints what it holds. */
  install: string;
  /** Those that it asks when it is left to itself. */
  hosts: string[];
  /** For a tool that has no registry, so that its host needs an entry. */
  allow?: string[];
  /** The same install, from a host that is not allowed. */
  stray: string;
  /** What the tool then prints. Many drop the reason that a proxy gives for refusing a tunnel. */
  refusal: string;
  /** The service's variables for a mirror at that URL. */
  mirror?: (url: string) => Record<string, string>;
}

const npmRegistry = execaSync(
  "npm",
  ["config", "get", "registry", `--userconfig=${devNull}`, "--globalconfig=/none"],
  {
    cwd: "/",
    env: { PATH: process.env.PATH },
    extendEnv: false,
  },
).stdout;

const javascript = {
  files: { "package.json": JSON.stringify({ name: "app", dependencies: { tiny: "1.0.0" } }) },
  hosts: [new URL(npmRegistry).host],
  mirror: (url: string) => ({ npm_config_registry: url }),
};
const python = { hosts: ["files.pythonhosted.org", "pypi.org"] };
const cargoManifest = (source: string) =>
  `[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\ntiny = { version = "1"${source} }\n`;
const cargo: Tool = {
  name: "cargo",
  files: { "Cargo.toml": cargoManifest(""), "src/lib.rs": "" },
  install: "cargo fetch && cat ~/.cargo/registry/src/*/tiny-1.0.0/src/lib.rs",
  hosts: ["index.crates.io", "static.crates.io"],
  stray: `cargo fetch --config 'source.crates-io.replace-with="other"' --config 'source.other.registry="sparse+${ELSEWHERE}/"'`,
  refusal: "403",
};

// An extension is the one kind of jar that Maven fetches without plugins.
const EXTENSION = `<build><extensions><extension>
  <groupId>com.example</groupId><artifactId>tiny</artifactId><version>1.0.0</version>
</extension></extensions></build>`;
const REPOSITORY = `<pluginRepositories><pluginRepository>
  <id>central</id><url>${ELSEWHERE}/maven2</url>
</pluginRepository></pluginRepositories>`;
const maven = {
  home: { variable: "MAVEN_HOME", program: "mvn" },
  files: {
    "pom.xml": pom("com.example", "app", "1", EXTENSION),
    "stray.xml": pom("com.example", "app", "1", EXTENSION + REPOSITORY),
  },
  install: "mvn -B validate && cat ~/.m2/repository/com/example/tiny/1.0.0/tiny-1.0.0.jar",
  hosts: ["repo.maven.apache.org"],
  stray: "mvn -B -f stray.xml validate",
  refusal: "Failed to read artifact descriptor for com.example:tiny",
};

export const TOOLS: Tool[] = [
  {
    name: "npm",
    ...javascript,
    install: "npm install && cat node_modules/tiny/index.js",
    stray: `npm install --registry ${ELSEWHERE}`,
    refusal: TOLD,
  },
  {
    name: "pnpm",
    ...javascript,
    install: "pnpm install && cat node_modules/tiny/index.js",
    stray: `pnpm install --registry ${ELSEWHERE}`,
    refusal: TOLD,
  },
  {
    name: "yarn 1",
    ...javascript,
    install: "yarn install && cat node_modules/tiny/index.js",
    hosts: ["registry.yarnpkg.com"],
    stray: `yarn install --registry ${ELSEWHERE}`,
    refusal: `${ELSEWHERE}/tiny: tunneling socket could not be established, statusCode=403`,
  },
  {
    name: "yarn 4",
    ...javascript,
    install: `yarn install && yarn node -p 'fs.readFileSync(require.resolve("tiny"), "utf8")'`,
    hosts: ["registry.yarnpkg.com"],
    stray: `YARN_NPM_REGISTRY_SERVER=${ELSEWHERE} yarn install`,
    refusal: "Bad response: 403",
    mirror: (url) => ({ YARN_NPM_REGISTRY_SERVER: url }),
  },
  {
    name: "pip",
    ...python,
    install: "pip install --target lib tiny && cat lib/tiny.py",
    stray: `pip install --target lib --index-url ${ELSEWHERE}/simple tiny`,
    refusal: TOLD,
    mirror: (url) => ({ PIP_INDEX_URL: `${url}/simple` }),
  },
  {
    name: "uv",
    ...python,
    install: "uv pip install --target lib tiny && cat lib/tiny.py",
    stray: `uv pip install --target lib --default-index ${ELSEWHERE}/simple tiny`,
    refusal: "tunnel error",
    mirror: (url) => ({ UV_DEFAULT_INDEX: `${url}/simple` }),
  },
  {
    name: "go",
    home: { variable: "GOROOT", program: "go" },
    files: { "go.mod": "module app\ngo 1.21\nrequire example.com/tiny v1.0.0\n", "go.sum": GO_SUM },
    install: "go mod download -modcacherw && cat ~/go/pkg/mod/example.com/tiny@v1.0.0/tiny.go",
    hosts: ["proxy.golang.org"],
    stray: `GOPROXY=${ELSEWHERE} go mod download`,
    refusal: TOLD,
    mirror: (url) => ({ GOPROXY: url }),
  },
  cargo,
  { name: "maven 3.8", ...maven },
  { name: "maven 3.9", ...maven },
  {
    name: "git",
    install: "git clone https://git.example.invalid/tiny.git && cat tiny/tiny.txt",
    hosts: ["git.example.invalid"],
    allow: ["git.example.invalid"],
    stray: `git clone ${ELSEWHERE}/tiny.git`,
    refusal: "403",
  },
  {
    name: "curl",
    install: "curl -fsS https://pypi.org/tiny.txt",
    hosts: ["pypi.org"],
    stray: `curl -fsS ${ELSEWHERE}/tiny.txt`,
    refusal: "403",
  },
];

/** Cargo has no variable for a mirror of crates.io, only one for each registry that a project names. */
export const CARGO_WITH_OWN_REGISTRY = {
  ...cargo,
  files: { ...cargo.files, "Cargo.toml": cargoManifest(', registry = "corp"') },
};
