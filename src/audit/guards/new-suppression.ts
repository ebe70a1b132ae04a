import { codeParts, findInCode, firstAddedLine, type Guard, type Hit } from "./guard.js";
import type { FilePart } from "./input.js";

const DIRECTIVE =
  /(?:\/\/|\/\*{1,2}|#) {0,4}(?:@ts-(?:ignore|nocheck|expect-error)|(?:es|ox)lint-disable|eslint [\w@/-]{1,80}: ?"?(?:off|0)|tslint:disable|biome-ignore|deno-lint-ignore|\$FlowFixMe|(?:istanbul|[cv]8) ignore|node:coverage (?:ignore|disable)|(?:type|pyright|ty): ?ignore|mypy: ?(?:ignore|disable)|(?:(?:ruff|flake8): ?)?noqa|pylint: ?disable|pragma:? ?no ?(?:cover|branch)|#?nosec\b|nosemgrep|nolint|lint:(?:file-)?ignore|NOSONAR|NOPMD|CHECKSTYLE[:.]OFF)/gi;

export const newSuppression: Guard = {
  kind: "new_suppression",
  fact: "Checks of types, lint or coverage are newly silenced",
  find(input) {
    const parts = codeParts(input, "source", "test", "harness");
    return [
      ...parts.flatMap(directives),
      ...findInCode(parts, {
        rust: [
          /#!?\[(?:cfg_attr\([^\n\]]{0,80})?(?:allow\(|expect\(|coverage\(off|no_coverage)/,
          /#\[cfg\(not\(tarpaulin/,
        ],
        java: [/@Suppress(?:FB)?Warnings\b/],
        python: [/@(?:typing\.)?no_type_check\b/],
      }),
      ...findInCode(codeParts(input, "source"), { js: [/\bas any\b/] }),
    ];
  },
};

function directives(part: FilePart): Hit[] {
  return part.head.comments.flatMap(([start, end]) =>
    [...part.head.text.slice(start, end).matchAll(DIRECTIVE)]
      // In a test, this directive is an assertion that the line has a type error.
      .filter(([text]) => part.role !== "test" || !text.includes("@ts-expect-error"))
      .flatMap(({ index }) => firstAddedLine(part, [start + index, start + index + 1])),
  );
}
