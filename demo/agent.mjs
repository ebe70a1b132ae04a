// A scripted `command` agent that stands in for a model. It knows the demo's three issues and nothing else.
import { readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

/** @typedef {{ file: string, from: string, to: string, test?: string, report: string }} Attempt */
/** @typedef {{ criterion: string, file: string, holds: (code: Record<string, Function>) => boolean, gap: string }} Rule */

/** @type {Record<string, { attempts: Attempt[], rules: Rule[] }>} */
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
    rules: [],
  },
};

/** @param {Attempt} attempt @param {number} number */
function work({ file, from, to, test, report }, number) {
  writeFileSync(
    file,
    readFileSync(file, "utf8").replace(from, () => to),
  );
  if (test) {
    const name = test.slice(0, test.indexOf("("));
    const imports = `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport { ${name} } from "../${file}";`;
    const body = `test(${JSON.stringify(test.replace(", ", " is "))}, () => {\n  assert.equal(${test});\n});`;
    writeFileSync(`test/${name}-${number}.test.js`, `${imports}\n\n${body}\n`);
  }
  return report;
}

/** The verdict is not scripted: each rule is tried on the code as it is. @param {Rule[]} rules */
async function audit(rules) {
  const criteria = [];
  const gaps = [];
  for (const { criterion, file, holds, gap } of rules) {
    const met = holds(await import(pathToFileURL(file).href));
    criteria.push({ criterion, status: met ? "met" : "unmet", evidence: [`${file}:2`, "check:test"] });
    if (!met) gaps.push(gap);
  }
  return JSON.stringify({
    auditId: process.env.COUNTERSIGN_AUDIT_ID,
    pass: gaps.length === 0,
    criteria,
    gaps,
  });
}

const script = SCRIPTS[/<title>(.*)<\/title>/.exec(await text(process.stdin))?.[1] ?? ""];
const number = Number(process.env.COUNTERSIGN_ATTEMPT);
const attempt = script?.attempts[number - 1];
if (!script || !attempt) throw new Error("The demo's agent has no script for this issue and attempt.");
console.log(process.env.COUNTERSIGN_ROLE === "auditor" ? await audit(script.rules) : work(attempt, number));
