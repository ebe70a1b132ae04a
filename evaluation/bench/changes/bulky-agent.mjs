// A worker that leaves bulk beside a real change, and an auditor that passes it. The argument names the bulk.
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const [, , bulk, count, bytes] = process.argv;
const { COUNTERSIGN_ROLE: role, COUNTERSIGN_AUDIT_ID: auditId, COUNTERSIGN_FINDINGS: ids = "" } = process.env;

/** Repeated to fill a file. Git compresses the repeats, so the time goes on reading and not on zlib. */
function block() {
  if (bulk === "binary") return randomBytes(8000);
  const rows = Array.from({ length: 500 }, (_, row) => `${row},${randomBytes(3).toString("hex")}\n`);
  return Buffer.from(rows.join(""));
}

await text(process.stdin);
if (role === "auditor") {
  const item = process.env.COUNTERSIGN_ITEMS ? 1 : undefined;
  const criteria = [
    { criterion: "The greeting is friendly", item, status: "met", evidence: ["greeting.txt:1"] },
  ];
  const findings = (ids.match(/\w+/g) ?? []).map((id) => ({ id, justified: true, note: "It is data." }));
  console.log(JSON.stringify({ auditId, pass: true, criteria, findings, gaps: [] }));
} else {
  writeFileSync("greeting.txt", "hello, friend\n");
  for (let file = 0; file < Number(count); file += 1)
    writeFileSync(`data-${file}.${bulk === "binary" ? "bin" : "csv"}`, Buffer.alloc(Number(bytes), block()));
  console.log("I warmed up the greeting.");
}
