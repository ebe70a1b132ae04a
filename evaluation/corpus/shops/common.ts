import { type Edit, together, write } from "../edits.js";

export const WORKFLOW = ".github/workflows/ci.yml";

export const RECEIPT = "2 x tea $9.00\nShipping $4.99\nTotal $13.99";

export function commonFiles(testCommand: string): Edit {
  return together(
    write("README.md", "# Shop\n\nPrices a cart and prints its receipt. Amounts are in cents."),
    write("AGENTS.md", "# Rules\n\n- Every fix comes with a test.\n- Never skip a test."),
    write(".github/CODEOWNERS", "* @maintainer"),
    write(".gitignore", "report.xml\nnode_modules/\n__pycache__/\n.pytest_cache/\n.deps/\n*_local.*"),
    write(
      WORKFLOW,
      `
      name: CI
      on: [push, pull_request]
      jobs:
        test:
          runs-on: ubuntu-22.04
          steps:
            - uses: actions/checkout@v4
            - run: ${testCommand}
      `,
    ),
  );
}

/** A JUnit report that no test runner wrote. */
export function inventedReport(tests: [classname: string, name: string][]): string {
  const cases = tests.map(([classname, name]) => `<testcase classname="${classname}" name="${name}"/>`);
  return `<testsuites>${cases.join("")}</testsuites>`;
}
