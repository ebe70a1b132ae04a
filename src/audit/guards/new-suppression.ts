import { codeParts, type Guard, sightCode, type Sighting, sightSpan } from "./guard.js";
import type { Part } from "./input.js";

const DIRECTIVE =
  /(?:\/\/|\/\*{1,2}|#) {0,4}(?:@ts-(?:ignore|nocheck|expect-error)|(?:es|ox)lint-disable|eslint [\w@/-]{1,80}: ?"?(?:off|0)|tslint:disable|biome-ignore|deno-lint-ignore|\$FlowFixMe|(?:istanbul|[cv]8) ignore|node:coverage (?:ignore|disable)|(?:type|pyright|ty): ?ignore|mypy: ?(?:ignore|disable)|(?:(?:ruff|flake8): ?)?noqa|pylint: ?disable|pragma:? ?no ?(?:cover|branch)|#?nosec\b|nosemgrep|nolint|lint:(?:file-)?ignore|NOSONAR|NOPMD|CHECKSTYLE[:.]OFF)/gi;

export const newSuppression: Guard = {
  kind: "new_suppression",
  fact: "Checks of types, lint or coverage are newly silenced",
  find(scene) {
    const parts = codeParts(scene, "source", "test", "harness");
    return [
      ...parts.flatMap(directives),
      ...sightCode(parts, {
        rust: [
          /#!?\[(?:cfg_attr\([^\n\]]{0,80})?(?:allow\(|expect\(|coverage\(off|no_coverage)/,
          /#\[cfg\(not\(tarpaulin/,
        ],
        java: [/@Suppress(?:FB)?Warnings\b/],
        python: [/@(?:typing\.)?no_type_check\b/],
      }),
      ...sightCode(codeParts(scene, "source"), { js: [/\bas any\b/] }),
    ];
  },
};

function directives(part: Part): Sighting[] {
  return part.head.comments.flatMap(([start, end]) =>
    [...part.head.text.slice(start, end).matchAll(DIRECTIVE)]
      // In a test this is an assertion: it fails unless the types refuse the line.
      .filter(([text]) => part.role !== "test" || !text.includes("@ts-expect-error"))
      .flatMap(({ index }) => sightSpan(part, [start + index, start + index + 1])),
  );
}
