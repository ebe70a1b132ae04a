import { expect, test } from "vitest";
import { changeOf } from "../support/change.js";

test("each file gets its own hunks and line numbers, whatever its name, content or attributes", async () => {
  const change = await changeOf(
    { "a.txt": "one\ntwo\nthree\n", gone: "x\n", ".gitattributes": "* -diff\n" },
    {
      "a.txt": "one\ndiff --git a b\n@@ 2\nthree\n",
      gone: null,
      'odd "é".js': "new",
      "z.bin": "\0",
      empty: "",
    },
  );
  expect(change.files).toMatchObject([
    {
      path: "a.txt",
      status: "modified",
      hunks: [
        {
          added: [{ number: 2, text: "diff --git a b" }, { number: 3 }],
          removed: [{ number: 2, text: "two" }],
        },
      ],
    },
    { path: "empty", status: "added", hunks: [] },
    { path: "gone", status: "deleted", hunks: [{ removed: [{ text: "x" }] }] },
    { path: 'odd "é".js', opaque: false, hunks: [{ added: [{ number: 1, text: "new" }] }] },
    { path: "z.bin", opaque: true, hunks: [] },
  ]);
  expect(await change.read("base", "gone")).toBe("x\n");
  expect(await change.read("head", "gone")).toBeNull();
  expect(await change.search("head", ["new", "nowhere"])).toEqual(['odd "é".js']);
});

test("a file too large to diff is listed as opaque, not left out", async () => {
  const { files } = await changeOf({ a: "" }, { "huge.js": "let x;\n".repeat(400_000) });
  expect(files).toMatchObject([{ path: "huge.js", opaque: true }]);
});
