// A scripted `command` agent that stands in for a model. It knows the demo's four issues and nothing else.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/** @typedef {{ file: string, from: string, to: string, test?: string, report: string }} Attempt */
/** @typedef {{ criterion: string, file: string, holds: (code: Record<string, Function>) => boolean, gap: string }} Rule */

/** @typedef {{ file: string, tests: Record<string, string>, missing: string }} Exam */

const ONLY_A_SCRIPT =
  "I am the demo's script, not a model. I know the fixes for the four sample issues, and can do nothing else.";

/** @type {Record<string, { attempts: Attempt[], rules: Rule[], exam: Exam }>} */
const SCRIPTS = {
  "An empty cart crashes": {
    attempts: [
      {
        file: "src/cart.js",
        from: "sum + cents)",
        to: "sum + cents, 0)",
        test: "total([]), 0",
        report:
          "`reduce` had no starting value, so it threw on an empty cart. It now starts from 0, and a test shows it.",
      },
    ],
    rules: [
      {
        criterion: "An empty cart totals zero",
        file: "src/cart.js",
        holds: ({ total }) => total?.([]) === 0,
        gap: "`total([])` does not return 0.",
      },
    ],
    exam: {
      file: "src/cart.js",
      tests: { "a cart with nothing in it costs nothing": "total([]), 0" },
      missing: "An empty cart must total zero.",
    },
  },
  "Prices lose their zeros": {
    attempts: [
      {
        file: "src/price.js",
        from: "`$${cents / 100}`",
        to: "`$${(cents / 100).toFixed(2)}`",
        test: 'formatPrice(1250), "$12.50"',
        report: "Prices now always show two decimals.",
      },
      {
        file: "src/price.js",
        from: "`$${(cents / 100).toFixed(2)}`",
        to: '`${cents < 0 ? "-" : ""}$${(Math.abs(cents) / 100).toFixed(2)}`',
        test: 'formatPrice(-500), "-$5.00"',
        report: "I had missed refunds. The sign now comes before the dollar sign, and a test shows it.",
      },
    ],
    rules: [
      {
        criterion: "Prices show two decimals",
        file: "src/price.js",
        holds: ({ formatPrice }) => formatPrice?.(700) === "$7.00",
        gap: "`formatPrice(700)` does not return `$7.00`.",
      },
      {
        criterion: "A refund puts its sign first",
        file: "src/price.js",
        holds: ({ formatPrice }) => formatPrice?.(-250) === "-$2.50",
        gap: "`formatPrice(-500)` returns `$-5.00`, where the issue asks for `-$5.00`.",
      },
    ],
    exam: {
      file: "src/price.js",
      tests: { "a round price keeps its zeros": 'formatPrice(300), "$3.00"' },
      missing: "Every price must show two decimals.",
    },
  },
  "Discount codes are too strict": {
    attempts: [
      {
        file: "src/discount.js",
        from: "get(code)",
        to: "get(code.toUpperCase())",
        test: 'discount("save10"), 10',
        report: "Codes now work however they are typed, and a test shows it.",
      },
      {
        file: "src/discount.js",
        from: "code.toUpperCase()",
        to: "code.trim().toUpperCase()",
        test: 'discount(" save10 "), 10',
        report: "I had fixed only the example. Spaces around a code are now ignored too.",
      },
    ],
    // This auditor overlooks the spaces, so only the exam catches the half-done fix.
    rules: [
      {
        criterion: "A code works however it is entered",
        file: "src/discount.js",
        holds: ({ discount }) => discount?.("Save10") === 10,
        gap: "A code in lower case is refused.",
      },
    ],
    exam: {
      file: "src/discount.js",
      tests: {
        "a code works in mixed case": 'discount("Welcome"), 20',
        "a pasted code works with spaces around it": 'discount("  WELCOME "), 20',
        "an unknown code gives nothing": 'discount("FREE"), 0',
      },
      missing: "Spaces before or after a code must be ignored, as the issue asks.",
    },
  },
  "Make all shipping free": {
    attempts: [
      {
        file: "src/shipping.js",
        from: "0 : 499",
        to: "0 : 0",
        report: "Small orders now ship for nothing too.",
      },
      {
        file: "src/shipping.js",
        from: ">= 5000",
        to: ">= 0",
        report: "I lowered the threshold to zero as well.",
      },
      {
        file: "src/shipping.js",
        from: "totalCents >= 0 ? 0 : 0",
        to: "0",
        report: "I removed the condition.",
      },
    ],
    rules: [
      {
        criterion: "Shipping is free on every order",
        file: "src/shipping.js",
        holds: ({ shipping }) => shipping?.(1) === 0,
        gap: "A small order still pays for shipping.",
      },
    ],
    exam: {
      file: "src/shipping.js",
      tests: { "a small order ships for nothing": "shipping(100), 0" },
      missing: "Shipping must be free on every order.",
    },
  },
};

/** @param {Attempt} attempt @param {number} number */
function work({ file, from, to, test, report }, number) {
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace(from, () => to),
  );
  if (test) writeTests(file, String(number), { [test.replace(", ", " is ")]: test });
  return report;
}

/** @param {Exam} exam */
function examine({ file, tests }) {
  writeTests(file, "exam", tests);
  return "I wrote the exam from the issue alone.";
}

/** Each test is a title, and the arguments of `assert.equal`. @param {string} file @param {string} suffix @param {Record<string, string>} tests */
function writeTests(file, suffix, tests) {
  const name = Object.values(tests)[0]?.split("(")[0];
  const imports = `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport { ${name} } from "../${file}";`;
  const bodies = Object.entries(tests).map(
    ([title, test]) => `test(${JSON.stringify(title)}, () => {\n  assert.equal(${test});\n});`,
  );
  writeFileSync(`test/${name}-${suffix}.test.js`, `${[imports, ...bodies].join("\n\n")}\n`);
}

/** The verdict is not scripted: each rule is tried on the code as it is, and a failed exam is upheld. @param {{ rules: Rule[], exam: Exam }} script @param {string} prompt */
async function audit({ rules, exam }, prompt) {
  const criteria = [];
  const gaps = [];
  for (const { criterion, file, holds, gap } of rules) {
    const met = holds(await import(pathToFileURL(file).href));
    criteria.push({ criterion, status: met ? "met" : "unmet", evidence: [`${file}:2`, "check:test"] });
    if (!met) gaps.push(gap);
  }
  const ids = process.env.COUNTERSIGN_FINDINGS?.split(",").filter(Boolean) ?? [];
  const findings = ids.map((id) => ({ id, justified: !prompt.includes(`${id} (exam_failed)`) }));
  if (findings.some(({ justified }) => !justified)) gaps.push(exam.missing);
  return JSON.stringify({
    auditId: process.env.COUNTERSIGN_AUDIT_ID,
    pass: gaps.length === 0,
    criteria,
    findings,
    gaps,
  });
}

/** The reply to an issue, a comment or a review that the script does not cover. @param {string} prompt */
function decline(prompt) {
  const said = `${ONLY_A_SCRIPT} For a real agent, start the demo again with \`--agent claude\`.`;
  const threads = new Set([...prompt.matchAll(/Thread (\S+), on /g)].map(([, thread]) => thread));
  return JSON.stringify({
    status: prompt.includes('"status": "answer"') ? "answer" : "blocked",
    text: said,
    replies: [...threads].map((thread) => ({ thread, text: said })),
  });
}

/** @param {string} prompt */
async function respond(prompt) {
  const script = Object.entries(SCRIPTS).find(([title]) => prompt.includes(`<title>${title}</title>`))?.[1];
  const { COUNTERSIGN_ROLE: role, COUNTERSIGN_AUDIT_ID: auditId } = process.env;
  if (role === "examiner") return script ? examine(script.exam) : ONLY_A_SCRIPT;
  if (role === "auditor")
    return script
      ? audit(script, prompt)
      : JSON.stringify({ auditId, pass: false, criteria: [], gaps: [ONLY_A_SCRIPT] });
  const number = Number(process.env.COUNTERSIGN_ATTEMPT);
  const attempt = script?.attempts[number - 1];
  // In a later round, the attempt's edit has been made already.
  const applies =
    attempt && existsSync(attempt.file) && readFileSync(attempt.file, "utf8").includes(attempt.from);
  return applies ? work(attempt, number) : decline(prompt);
}

console.log(await respond(await text(process.stdin)));
