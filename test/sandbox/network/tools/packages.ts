// One tiny package for each kind of registry, at the paths at which the public ones serve theirs.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { put } from "../../runner-fixture.js";

/** Every package holds this, so a run that prints it has installed one. */
export const CONTENT = "content-of-tiny";

type Files = Record<string, string>;
/** `link` makes a URL on the host that the public registry uses for it, or on the mirror that was asked. */
type Link = (path: string, publicHost?: string) => string;
export type Pages = Record<string, string | Buffer | ((link: Link) => string)>;

const ZIP = `
import io, json, sys, zipfile
bytes = io.BytesIO()
with zipfile.ZipFile(bytes, "w") as archive:
    for name, text in json.load(sys.stdin).items(): archive.writestr(name, text)
sys.stdout.buffer.write(bytes.getvalue())
`;
const GO_FILES = { "go.mod": "module example.com/tiny\n", "tiny.go": `package tiny // ${CONTENT}\n` };
const GO_ZIP = Object.fromEntries(
  Object.entries(GO_FILES).map(([name, text]) => [`example.com/tiny@v1.0.0/${name}`, text]),
);

/** Nobody else can sign for Go's checksum database, and a project that has its sums does not ask it. */
export const GO_SUM = `example.com/tiny v1.0.0 ${goHash(GO_ZIP)}
example.com/tiny v1.0.0/go.mod ${goHash({ "go.mod": GO_FILES["go.mod"] })}
`;

export function pom(group: string, name: string, version: string, more = "") {
  return `<project><modelVersion>4.0.0</modelVersion><groupId>${group}</groupId>
    <artifactId>${name}</artifactId><version>${version}</version>${more}</project>`;
}

export function buildPages(folder: string): Pages {
  return {
    "/tiny.txt": CONTENT,
    ...npmPages(join(folder, "npm")),
    ...pythonPages(),
    "/example.com/tiny/@v/v1.0.0.info": JSON.stringify({ Version: "v1.0.0" }),
    "/example.com/tiny/@v/v1.0.0.mod": GO_FILES["go.mod"],
    "/example.com/tiny/@v/v1.0.0.zip": zip(GO_ZIP),
    ...cargoPages(join(folder, "cargo")),
    ...mavenPages("com.example", "tiny", "1.0.0"),
    // Maven before 3.9 adds this to every extension.
    ...mavenPages("org.codehaus.plexus", "plexus-utils", "1.1"),
    ...gitPages(join(folder, "git")),
  };
}

function npmPages(folder: string): Pages {
  const manifest = { name: "tiny", version: "1.0.0" };
  const tarball = tar(folder, "package", { "package.json": JSON.stringify(manifest), "index.js": CONTENT });
  const sums = { shasum: hash("sha1", tarball), integrity: `sha512-${hash("sha512", tarball, "base64")}` };
  return {
    "/tiny": (link) =>
      JSON.stringify({
        name: "tiny",
        "dist-tags": { latest: "1.0.0" },
        time: { "1.0.0": "2020-01-01T00:00:00.000Z" },
        versions: { "1.0.0": { ...manifest, dist: { tarball: link("/tiny/-/tiny-1.0.0.tgz"), ...sums } } },
      }),
    "/tiny/-/tiny-1.0.0.tgz": tarball,
  };
}

function pythonPages(): Pages {
  const name = "tiny-1.0.0-py3-none-any.whl";
  return {
    "/simple/tiny/": (link) =>
      `<!DOCTYPE html><a href="${link(`/packages/${name}`, "files.pythonhosted.org")}">${name}</a>`,
    [`/packages/${name}`]: zip({
      "tiny.py": `# ${CONTENT}`,
      "tiny-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0.0\n",
      "tiny-1.0.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "tiny-1.0.0.dist-info/RECORD": "",
    }),
  };
}

function cargoPages(folder: string): Pages {
  const crate = tar(folder, "tiny-1.0.0", {
    "Cargo.toml": '[package]\nname = "tiny"\nversion = "1.0.0"\n',
    "src/lib.rs": `// ${CONTENT}`,
  });
  const entry = { name: "tiny", vers: "1.0.0", deps: [], features: {}, cksum: hash("sha256", crate) };
  return {
    "/config.json": (link) => JSON.stringify({ dl: link("/crates", "static.crates.io") }),
    "/ti/ny/tiny": JSON.stringify(entry),
    "/crates/tiny/1.0.0/download": crate,
  };
}

function mavenPages(group: string, name: string, version: string): Pages {
  const path = `/maven2/${group.replaceAll(".", "/")}/${name}/${version}/${name}-${version}`;
  const files = { pom: pom(group, name, version), jar: zip({ "tiny.txt": CONTENT }) };
  return Object.fromEntries(
    Object.entries(files).flatMap(([kind, body]) => [
      [`${path}.${kind}`, body],
      [`${path}.${kind}.sha1`, hash("sha1", body)],
    ]),
  );
}

function gitPages(folder: string): Pages {
  put(join(folder, "tiny.txt"), CONTENT);
  const commit = "git -c user.name=Test -c user.email=test@example.com commit -m Start";
  execaSync("sh", ["-ec", `git init; git add .; ${commit}; git update-server-info`], {
    cwd: folder,
    env: { PATH: process.env.PATH },
    extendEnv: false,
  });
  const store = join(folder, ".git");
  return Object.fromEntries(
    readdirSync(store, { recursive: true, encoding: "utf8" })
      .filter((name) => statSync(join(store, name)).isFile())
      .map((name) => [`/tiny.git/${name}`, readFileSync(join(store, name))]),
  );
}

function tar(folder: string, top: string, files: Files) {
  for (const [name, text] of Object.entries(files)) put(join(folder, top, name), text);
  return bytesFrom("tar", ["-czC", folder, top]);
}

function zip(files: Files) {
  return bytesFrom("python3", ["-c", ZIP], JSON.stringify(files));
}

function bytesFrom(program: string, args: string[], input = "") {
  return Buffer.from(
    execaSync(program, args, { input, encoding: "buffer", stripFinalNewline: false }).stdout,
  );
}

function goHash(files: Files) {
  const lines = Object.entries(files).map(([name, text]) => `${hash("sha256", text)}  ${name}\n`);
  return `h1:${hash("sha256", lines.join(""), "base64")}`;
}

function hash(algorithm: string, data: string | Buffer, encoding: "hex" | "base64" = "hex") {
  return createHash(algorithm).update(data).digest(encoding);
}
