import { expect, test } from "vitest";
import { nextOccurrence } from "../../src/config/schema/schedules.js";
import { loadWith, refusalOf } from "./folder.js";

function load(...lines: string[]) {
  const yaml = [
    "schedules:",
    "  tidy:",
    ...[...lines, "tracker: github", "repo: acme/api", "title: Tidy up"].map((line) => `    ${line}`),
    "github: { token: a-token-for-this-test }",
    "repos: { acme/api: {} }",
    "agents: { one: { kind: command, command: [agent] } }",
  ];
  return loadWith({ "countersign.yaml": yaml.join("\n") });
}

test.each([
  [['cron: "61 * * * *"'], /:3\b.*Write minute/s],
  [['cron: "0 0 30 2 *"'], /:3\b.*a time that exists/s],
  [['cron: "2030-01-01T09:00:00"'], /:3\b.*Write minute/s],
  [["at: 2030-02-30 09:00"], /:3\b.*a date that exists/s],
  [['cron: "0 9 * * *"', "timezone: Mars/Olympus"], /:4\b.*no time zone/s],
  [['cron: "0 9 * * *"', "at: 2030-01-01 09:00"], /:4\b.*Remove one/s],
  [[], /Add `cron` or `at`/],
])("%j is refused", async (lines, message) => {
  expect(await refusalOf(load(...lines))).toMatch(message);
});

test.each([
  ["2030-07-01 09:00", "2030-07-01T07:00Z"],
  ["2030-07-01T09:00+05:00", "2030-07-01T04:00Z"],
])("the date %s in Berlin comes once", async (at, utc) => {
  const schedule = (await load(`at: ${at}`, "timezone: Europe/Berlin")).schedules.tidy!;
  expect(nextOccurrence(schedule, 0)).toBe(Date.parse(utc));
  expect(nextOccurrence(schedule, Date.parse(utc))).toBeNull();
});

test.each([
  ["is skipped", "2027-03-27T01:30Z", "2027-03-28T01:00Z"],
  ["was skipped", "2027-03-28T01:00Z", "2027-03-29T00:30Z"],
  ["comes first", "2027-10-30T00:30Z", "2027-10-31T00:30Z"],
  ["comes again", "2027-10-31T00:30Z", "2027-11-01T01:30Z"],
  ["is about to come again", "2027-10-31T01:10Z", "2027-11-01T01:30Z"],
])("a daily time runs once when it %s by daylight saving", (_, after, next) => {
  expect(nextOccurrence({ cron: "30 2 * * *", timezone: "Europe/Berlin" }, Date.parse(after))).toBe(
    Date.parse(next),
  );
});

test("a frequent schedule goes on through the repeated hour", () => {
  const after = Date.parse("2027-10-31T01:10Z");
  expect(nextOccurrence({ cron: "*/15 * * * *", timezone: "Europe/Berlin" }, after)).toBeGreaterThan(after);
});
