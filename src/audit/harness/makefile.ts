interface Rule {
  needs: string[];
  recipe: string[];
}

const LONGEST_LINE = 4000;
const MOST_TARGETS = 50;

/** A Makefile's rules in order, with its plain variables filled in. Functions and conditions are not evaluated. */
export function parseMakefile(text: string): Map<string, Rule> {
  const lines = text.replaceAll("\\\n", " ").split(/\r?\n/);
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string): string =>
    line
      .slice(0, LONGEST_LINE)
      .replace(/\$\$|\$[({](\w+)[)}]/g, (all, name?: string) =>
        name ? (variables.get(name) ?? `$${name}`) : all,
      )
      .slice(0, LONGEST_LINE);
  for (const line of lines) {
    const [, name, operator, value = ""] = /^(?:export )?(\w+)\s*([:?+]?=)(.*)/.exec(line) ?? [];
    if (name) variables.set(name, expand(`${operator === "+=" ? `$(${name})` : ""}${value}`).trim());
  }

  const ignoresErrors = /^\.IGNORE:|^MAKEFLAGS.*(?: -i\b|--ignore-errors)/m.test(text);
  const wordsOf = (list: string): string[] => (expand(list).match(/\S+/g) ?? []).slice(0, MOST_TARGETS);
  const rules = new Map<string, Rule>();
  let current: Rule[] = [];
  let recipe: string[] = [];
  for (const line of lines) {
    const [, targets, needs = "", inline] =
      /^([^\s#:=][^#:=]*)::?(?![:=])([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (targets) {
      recipe = [];
      current = wordsOf(targets).map((target) => {
        const rule = rules.get(target) ?? { needs: [], recipe: [] };
        rule.needs.push(...wordsOf(needs));
        rules.set(target, rule);
        return rule;
      });
    }
    const command = line.startsWith("\t") ? line : inline;
    if (command === undefined) continue;
    recipe.push(`${ignoresErrors ? "-" : ""}${toShell(expand(command)).trim()}`);
    // Of two recipes for one target, make runs the later.
    for (const rule of current) rule.recipe = recipe;
  }
  return rules;
}

/** The recipe line as the shell gets it. Make's own functions and automatic variables become an unknown variable. */
function toShell(line: string): string {
  const simpler = line.replace(/\$\$|\$(?:\([^()]*\)|[<^?*@+|%])/g, (match) =>
    match === "$$" ? match : "$_",
  );
  return simpler === line ? line.replaceAll("$$", () => "$") : toShell(simpler);
}
