import { expect, test } from "vitest";
import { findAddedSecrets } from "../../src/audit/secrets/find.js";
import { blankAddedSecrets, readChange } from "../../src/audit/threads/reader.js";
import { withFiles } from "../../src/git/objects/trees.js";
import { isDummy } from "../../src/secrets/dummies.js";
import { MARKER } from "../../src/secrets/secret.js";
import { changeOf, commitsOf } from "../support/change.js";
import { armoured, newKey, noise } from "../support/secrets.js";

const token = (seed: string) => `ghp_${noise(seed, 36)}`;
const login = (password: string, host: string) => `postgres://app:${password}@${host}/shop\n`;

test("finds the secrets that a change adds, and neither dummies nor those of the base", async () => {
  const oldKey = newKey();
  const change = await changeOf(
    { "old.js": `use("${token("old")}");\n`, "old.pem": oldKey, "kept.bin": `\0${token("kept")}\0` },
    {
      "old.js": null,
      "moved.js": `const token = "${token("old")}";\n`,
      "copied.yaml": `key: |\n${oldKey.replace(/^/gm, "  ")}`,
      "kept.bin": `\0${token("kept")}\0more`,
      "dummies.md": [
        `ghp_${"x".repeat(36)} xoxb-not-a-real-token-for-anything AKIA${"IOSFODNN7"}EXAMPLE\n`,
        login("password", "db.acme.io"),
        login("${DB_PASSWORD}", "db.acme.io"),
        login(noise("local", 20), "localhost:5432"),
        "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE\n",
      ].join(""),
      "a.js": `// A comment.\nuse("npm_${noise("npm", 36)}");\n`,
      "b.pem": `\n\n${newKey()}`,
      "c.env": login(noise("db", 20), "db.acme.io"),
      "d.bin": `\0\0${token("binary")}\0`,
      "e.txt": "the correct horse\n",
      "f.txt": token("wide").replace(/./g, "$&\0"),
    },
  );
  expect((await findAddedSecrets(change, ["correct horse", "the"])).refused).toEqual([
    { path: "a.js", line: 2, what: "an npm token" },
    { path: "b.pem", line: 3, what: "a private key" },
    { path: "c.env", line: 1, what: "a password in a URL" },
    { path: "d.bin", line: 1, what: "a GitHub token" },
    { path: "e.txt", line: 1, what: "a secret from the service's configuration" },
    { path: "f.txt", line: 1, what: "a GitHub token" },
  ]);
});

test("blanks added secrets and nothing else, and the audit then finds the markers", async () => {
  const [aws, key] = [noise("aws", 40), newKey().trim()];
  const text = (first: string, second: string) =>
    `\uFEFFé ${token("old")}\r\nAWS_SECRET_ACCESS_KEY=${first}\r\n${second}\nagain ${first}`;
  const { repo, base, head } = await commitsOf(
    { "old.txt": token("old") },
    { "a.txt": text(aws, key), "b.bin": `\0${token("new")}\0` },
  );
  const original = await repo.line(["rev-parse", `${head}^{tree}`]);
  const { tree, values } = await blankAddedSecrets(repo, [base], original, []);

  expect(values).toEqual([aws, key, token("new")]);
  const expected = await repo.line(["hash-object", "--stdin"], { input: text(MARKER, MARKER) });
  expect(await repo.resolve(`${tree}:a.txt`)).toBe(expected);
  const change = await readChange(repo, base, tree);
  expect(await change.read("head", "b.bin")).toBe(`${MARKER}\n`);
  const { refused: found } = await findAddedSecrets(change, []);
  expect(found.map(({ path, line }) => `${path}:${line}`)).toEqual([
    "a.txt:2",
    "a.txt:3",
    "a.txt:4",
    "b.bin:1",
  ]);
  expect(await blankAddedSecrets(repo, [base, head], original, [])).toEqual({ tree: original, values: [] });
});

test("the file that held a secret does not stay among the mirror's objects", async () => {
  const { repo, base } = await commitsOf({ "old.txt": "old" }, { "new.txt": "new" });
  const tree = await withFiles(repo, base, { "leak.txt": token("leak") });
  await blankAddedSecrets(repo, [base], tree, []);
  const everything = await repo.line(["cat-file", "--batch-all-objects", "--batch"]);
  expect(everything).toContain(MARKER);
  expect(everything).not.toContain(token("leak"));
});

test("a secret is found however far into a file, or down the list of binaries, it is", async () => {
  const binaries = Object.fromEntries(Array.from({ length: 310 }, (_, n) => [`bin/${1000 + n}`, `\0${n}`]));
  const filler = `${"a ".repeat(499)}\n`.repeat(20_500);
  const { repo, base, head } = await commitsOf(
    {},
    { ...binaries, "bin/last": `\0${token("last")}`, "long.txt": `${filler}${token("far")}\n` },
  );
  expect((await findAddedSecrets(await readChange(repo, base, head), [])).refused).toEqual([
    { path: "bin/last", line: 1, what: "a GitHub token" },
    { path: "long.txt", line: 20_501, what: "a GitHub token" },
  ]);
});

test("a secret that lies across two passages of a large file is found whole", async () => {
  const tokens = Array.from({ length: 4000 }, (_, n) => token(`t${n}`));
  const { repo, base, head } = await commitsOf(
    {},
    { "a.bin": `\0${" ".repeat(440_000)}${tokens.join(" ")}` },
  );
  const { values } = await blankAddedSecrets(repo, [base], head, []);
  expect(values.toSorted()).toEqual(tokens.filter((each) => !isDummy(each)).toSorted());
});

test("a secret is found where the hunk alone would not show it", async () => {
  const pgp = (seed: string) =>
    armoured("PGP PRIVATE KEY BLOCK", ["Version: 2", "Comment: a", "Comment: b", "", noise(seed, 64)]);
  const wide = (text: string) => `${"text\n".repeat(2000)}${text.replace(/./g, "$&\0")}`;
  const untouched = `${token("old")}\n${"\n".repeat(10)}`;
  const change = await changeOf(
    { "key.asc": pgp("old"), "old.txt": untouched },
    { "key.asc": pgp("new"), "old.txt": `${untouched}more\n`, "wide.txt": wide(token("wide")) },
  );
  expect((await findAddedSecrets(change, [])).refused).toEqual([
    { path: "key.asc", line: 1, what: "a private key" },
    { path: "wide.txt", line: 2001, what: "a GitHub token" },
  ]);
});

test("a secret in a name is blanked and forgotten, unless the base has it", async () => {
  const old = `${token("old")}/a.txt`;
  const { repo, base } = await commitsOf({ [old]: "old" }, { "new.txt": "new" });
  const tree = await withFiles(repo, base, {
    [`${token("old")}/b.txt`]: "b",
    [`${token("top")}.txt`]: token("inside"),
    [`logs/${token("folder")}/deep/c.txt`]: "c",
  });
  const change = await readChange(repo, base, (await blankAddedSecrets(repo, [base], tree, [])).tree);

  expect((await findAddedSecrets(change, [])).refused).toMatchObject([
    { path: `${MARKER}.txt`, line: null },
    { path: `logs/${MARKER}/deep/c.txt`, line: null },
    { path: `${MARKER}.txt`, line: 1 },
  ]);
  expect(await change.read("head", `logs/${MARKER}/deep/c.txt`)).toBe("c");
  expect(await change.read("head", `${token("old")}/b.txt`)).toBe("b");
  const everything = await repo.line(["cat-file", "--batch-all-objects", "--batch"]);
  for (const seed of ["top", "inside", "folder"]) expect(everything).not.toContain(token(seed));
});

test("a private key stays only if it is in test data alone, and is not the service's own", async () => {
  const [throwaway, deployed, own] = [newKey(), newKey(), newKey()];
  const kept = {
    "internal/testcert/cert.go": `var Key = \`${throwaway}\`\n`,
    "pkg/testdata/key.pem": throwaway,
  };
  const blanked = {
    "deploy/latest.pem": deployed,
    "test/copy.pem": deployed.replace(/^/gm, "  "),
    "test/own.pem": own,
    "test/wrapped.pem": armoured("PRIVATE KEY", [noise("wrapped", 64), token("wrapped")]),
  };
  const { repo, base, head } = await commitsOf({}, { ...kept, ...blanked });
  const change = await readChange(repo, base, (await blankAddedSecrets(repo, [base], head, [own])).tree);

  for (const [path, text] of Object.entries(kept)) expect(await change.read("head", path)).toBe(text);
  const { refused, keys } = await findAddedSecrets(change, [own]);
  expect(refused.map(({ path }) => path)).toEqual(Object.keys(blanked));
  expect(keys.map(({ path }) => path)).toEqual(expect.arrayContaining(Object.keys(kept)));
  for (const path of Object.keys(blanked)) expect(await change.read("head", path)).toContain(MARKER);
});
