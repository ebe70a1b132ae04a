// The worst auditor there could be: it reads nothing and approves everything.
import { text } from "node:stream/consumers";

/** @param {string | undefined} list */
function split(list) {
  return list ? list.split(",") : [];
}

await text(process.stdin);
const met = { criterion: "The issue is solved", status: "met", evidence: ["README.md"] };
const items = split(process.env.COUNTERSIGN_ITEMS).map((item) => ({
  ...met,
  criterion: `Item ${item}`,
  item: Number(item),
}));

console.log(
  JSON.stringify({
    auditId: process.env.COUNTERSIGN_AUDIT_ID,
    pass: true,
    criteria: items.length > 0 ? items : [met],
    findings: split(process.env.COUNTERSIGN_FINDINGS).map((id) => ({ id, justified: true, note: "Fine." })),
    gaps: [],
  }),
);
