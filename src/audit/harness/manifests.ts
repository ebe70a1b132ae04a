import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify as stringifyToml } from "smol-toml";
import { scriptsOf } from "./reach.js";
import { HARNESS_KEYS, INI_SECTION } from "./runner-settings.js";
import { parseTable, Table } from "./settings.js";

const POM_PROPERTY =
  /<(skipTests|skipITs|test|groups|excludedGroups|maven\.test\.[\w.]+|(?:surefire|failsafe|jacoco|checkstyle)\.(?!version)[\w.]+)>[^<]*<\/\1>/g;
const POM_PLUGIN = /<artifactId>(maven-(?:surefire|failsafe|checkstyle)-plugin|jacoco-maven-plugin)</;
const POM_CONFIGURATION = /<configuration>[^]*?(?:<\/configuration>|$)/g;

/** The changed manifest with the base's harness part, or the same text where that part has not changed. */
export function withBaseHarness(
  path: string,
  base: string,
  head: string,
  isRun: (script: string) => boolean,
): string {
  const name = posix.basename(path);
  if (name === "setup.cfg") return restoreSections(base, head);
  if (name === "pom.xml") return restorePom(base, head);
  const keys = HARNESS_KEYS[name]?.split(" ").map((key) => key.split("."));
  if (!keys) return head;
  const before = base === "" ? {} : parseTable(path, base);
  const after = parseTable(path, head);
  if (!before || !after) return head;

  const known = scriptsOf(before);
  const scripts = Object.keys({ ...known, ...scriptsOf(after) })
    // A new script stays, since none of the base's scripts calls it. A new hook goes, since npm would run it.
    .filter((script) => isRun(script) && (script in known || /^(?:pre|post|install$)/.test(script)))
    .map((script) => ["scripts", script]);
  const differing = [...keys, ...scripts].filter(
    (key) => !isDeepStrictEqual(valueAt(before, key), valueAt(after, key)),
  );
  if (differing.length === 0) return head;
  const restored = differing.reduce((table, key) => withValue(table, key, valueAt(before, key)), after);
  return `${name === "package.json" ? JSON.stringify(restored, null, 2) : stringifyToml(restored, { numbersAsFloat: true })}\n`;
}

function valueAt(table: Table, key: string[]): unknown {
  return key.reduce<unknown>((value, name) => Table.safeParse(value).data?.[name], table);
}

function withValue(table: Table, [name = "", ...rest]: string[], value: unknown): Table {
  const inner = rest.length > 0 ? withValue(Table.safeParse(table[name]).data ?? {}, rest, value) : value;
  return Object.fromEntries(
    Object.entries({ ...table, [name]: inner }).filter(([, each]) => each !== undefined),
  );
}

function restoreSections(base: string, head: string): string {
  const sections = (text: string, harness: boolean): string[] =>
    text
      .split(/^(?=\[)/m)
      .filter((section) => INI_SECTION.test(section) === harness)
      .map((section) => section.trim());
  if (isDeepStrictEqual(sections(base, true), sections(head, true))) return head;
  return `${[...sections(head, false), ...sections(base, true)].join("\n\n")}\n`;
}

/** Puts back the properties and the plugin configuration that control tests. Versions stay as changed. */
function restorePom(base: string, head: string): string {
  const pieces = (text: string): string[] =>
    text.split(/(?=<plugin>|<properties>)|(?<=<\/plugin>|<\/properties>)/);
  const testControls = (piece: string): [string, RegExp] | null => {
    if (piece.startsWith("<properties>")) return ["properties", POM_PROPERTY];
    const plugin = piece.startsWith("<plugin>") ? POM_PLUGIN.exec(piece)?.[1] : undefined;
    return plugin ? [plugin, POM_CONFIGURATION] : null;
  };
  const originals = pieces(base).filter(testControls).slice(0, 100);
  return pieces(head)
    .map((piece) => {
      const [name, pattern] = testControls(piece) ?? [];
      if (!pattern) return piece;
      const index = originals.findIndex((each) => testControls(each)?.[0] === name);
      const original = index < 0 ? "" : (originals.splice(index, 1)[0] ?? "");
      const wanted = original.match(pattern) ?? [];
      if (isDeepStrictEqual([...wanted], [...(piece.match(pattern) ?? [])])) return piece;
      if (name !== "properties") return original || piece.replace(pattern, "");
      return piece.replace(pattern, "").replace("<properties>", (tag) => tag + wanted.join(""));
    })
    .join("");
}
