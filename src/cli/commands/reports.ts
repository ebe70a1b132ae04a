import { CommandFailed } from "../../common/errors.js";
import { shorten } from "../../common/text.js";
import { formatDuration } from "../../common/units.js";
import { repoNamed } from "../../config/repo-names.js";
import { paragraphs } from "../../messages/layout.js";
import { describeSpend } from "../../messages/sections/spend.js";
import { type Figures, type Money, type Stats, type StatsGroup, statsOf } from "../../operator/stats.js";
import { dated } from "../../operator/views.js";
import { deleteLesson, listLessons } from "../../store/lessons.js";
import { table } from "../output/format.js";
import { type CommonOptions, print, type Terminal, withCliServices } from "../terminal.js";

const COLUMNS = [
  "DISPATCHES",
  "FIRST PASS",
  "ATTEMPTS",
  "TOUCHES",
  "REJECTED",
  "MERGED",
  "PROVEN",
  "JUDGED",
  "TO DONE",
  "COST",
  "PER MERGE",
];

export function showStats(terminal: Terminal, options: CommonOptions & { since: number }): Promise<void> {
  return withCliServices(terminal, options, async ({ redis }) => {
    print(terminal, options, await statsOf(redis, options.since, Date.now()), formatStats);
  });
}

export function showLessons(terminal: Terminal, options: CommonOptions, written?: string): Promise<void> {
  return withCliServices(terminal, options, async ({ redis, config }) => {
    const repo = written && (repoNamed(config.repos, written) ?? written);
    const items = (await listLessons(redis, repo)).map(dated);
    if (repo !== undefined && items.length === 0 && !Object.hasOwn(config.repos, repo))
      throw new CommandFailed(
        `${repo} is not a repo in the config. It has: ${Object.keys(config.repos).join(", ")}.`,
      );
    const rows = items.map((lesson) => [lesson.id, lesson.repo, lesson.issue, lesson.text]);
    print(terminal, options, { items }, () =>
      rows.length > 0 ? table([["ID", "REPO", "SOURCE", "LESSON"], ...rows]) : "No lessons.",
    );
  });
}

export function removeLesson(terminal: Terminal, options: CommonOptions, id: string): Promise<void> {
  return withCliServices(terminal, options, async ({ redis }) => {
    if (!(await deleteLesson(redis, id)))
      throw new CommandFailed(`No lesson has the id ${id}. \`countersign lessons\` lists them.`);
    print(terminal, options, { deleted: id }, () => `Lesson ${id} is deleted.`);
  });
}

function formatStats(stats: Stats): string {
  const queued = stats.mergeQueues.flatMap(({ repo, entries }) =>
    entries.map(({ issue, title }, index) => [repo, String(index + 1), issue, shorten(title, 70)]),
  );
  const graded = Object.entries(stats.total.grades)
    .filter(([, counts]) => Object.values(counts).some(Boolean))
    .map(([grade, { merged, changed, reverted }]) => [grade, merged, changed, reverted].map(String));
  return paragraphs(
    formatFigures(stats),
    graded.length > 0 && table([["GRADE", "MERGED", "CHANGED AFTER REVIEW", "REVERTED"], ...graded]),
    queued.length > 0 && table([["MERGE QUEUE", "PLACE", "ISSUE", "TITLE"], ...queued]),
    ...stats.suspensions.map(({ repo, issue, why }) =>
      table([
        [`Unreviewed merging is suspended in ${repo}. ${why}`],
        [`To allow it again, run \`countersign merge ${issue}\`.`],
      ]),
    ),
  );
}

function formatFigures({ since, total, repos, agents }: Stats): string {
  if (total.dispatches === 0) return `No dispatches since ${since}.`;
  const rows = (groups: StatsGroup[]): string[][] =>
    groups.map((group) => [group.name ?? "(none)", ...cellsOf(group)]);
  const byRepo = [["REPO", ...COLUMNS], ...rows(repos), ["(all)", ...cellsOf(total)]];
  return `Dispatched since ${since} (UTC)\n\n${table([...byRepo, [], ["AGENT", ...COLUMNS], ...rows(agents)])}`;
}

function cellsOf(figures: Figures): string[] {
  const { firstAttemptPassRate: rate, meanMsToDone, costPerMerged } = figures;
  return [
    String(figures.dispatches),
    rate === null ? "-" : `${Math.round(rate * 100)}% of ${figures.audited}`,
    String(figures.attempts),
    String(figures.touches),
    `${figures.passesRejected} of ${figures.passes}`,
    String(figures.merged),
    String(figures.proven),
    String(figures.judged),
    meanMsToDone === null ? "-" : formatDuration(meanMsToDone),
    formatMoney(figures.cost),
    costPerMerged ? formatMoney(costPerMerged) : "-",
  ];
}

function formatMoney({ usd, atLeast }: Money): string {
  return describeSpend({ usd: atLeast, usdKnown: usd !== null, tokens: 0, tokensKnown: false });
}
