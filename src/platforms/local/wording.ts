/** A local issue has no comment box and nobody to mention, so advice names the command line. Quotations stay. */
export function forCommandLine(markdown: string, identifier: string): string {
  let fence: string | null = null;
  return markdown
    .split("\n")
    .map((line) => {
      const marks = /^`{3,}/.exec(line)?.[0];
      if (marks !== undefined && fence === null) fence = marks;
      else if (marks !== undefined && marks === fence) fence = null;
      return fence !== null || line.startsWith(">") ? line : reword(line, identifier);
    })
    .join("\n");
}

function reword(line: string, identifier: string): string {
  return line
    .replace(/^, (\w)/, (_, first: string) => first.toUpperCase())
    .replace(/\b([Cc])omment (?=`\/countersign )/g, (_, first: string) => (first === "C" ? "Run " : "run "))
    .replace(/`\/countersign (\w+)/g, `\`countersign $1 ${identifier}`)
    .replace("in a comment on the issue", `using \`countersign reply ${identifier} TEXT\``)
    .replace("reopen the issue and run", "run");
}
