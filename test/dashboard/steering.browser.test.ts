import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createGates } from "../e2e/support/gates.js";
import { GOOD_WORK, startWorld, type World } from "../e2e/support/world.js";
import { expectText, launchBrowser, openPage, photograph } from "./browser.js";
import { storeBusyMonth } from "./busy-month.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const goTo = (page: Page, name: string) => page.getByRole("navigation").getByRole("link", { name }).click();
const box = (page: Page) => page.getByLabel("Reply");

async function visit(world: World, path = "") {
  const page = await openPage(browser);
  await page.goto(`${world.url()}/#token=${world.settings.server.token}`);
  await button(page, "Sign out").waitFor();
  await page.goto(`${world.url()}/#/${path}`);
  return page;
}

/** Does something that must ask first, and gives the question. */
async function asked(page: Page, answer: "accept" | "dismiss", act: () => Promise<void>) {
  const question = page.waitForEvent("dialog").then(async (dialog) => {
    await dialog[answer]();
    return dialog.message();
  });
  await act();
  return question;
}

async function askQuestion(world: World, issue: ReturnType<World["follow"]>) {
  (await world.worker()).does({ say: '{ "status": "question", "text": "Friend or pal?" }' });
  await issue.says("Question");
  return issue.reaches("waiting");
}

test("an approval is of the diff on screen, and no slip turns the work down", async () => {
  const world = await startWorld({ repo: { protect: ["migrations/**"] } });
  const issue = await world.open();
  async function migrates(sql: string) {
    (await world.worker()).does({ files: { "migrations/1.sql": sql } });
    await issue.says("Work report");
    (await world.auditor()).passes();
    await issue.says("Approval needed");
    return issue.reaches("waiting");
  }
  await issue.assign();
  const { id } = await migrates("add column;\n");
  const page = await visit(world, `dispatches/${id}`);
  const sent: string[] = [];
  page.on("request", (request) => {
    if (request.url().endsWith("/commands")) sent.push(request.postDataJSON().command);
  });
  const places = () =>
    Promise.all(["Approve", "Retry", "Acknowledge", "Stop"].map((name) => button(page, name).boundingBox()));
  const before = await places();
  await photograph(page, "approval");

  await button(page, "Acknowledge").dblclick({ delay: 150 });
  await expectText(page.getByRole("main")).toContain("acknowledged");
  expect(await places()).toEqual(before);
  expect(await asked(page, "dismiss", () => button(page, "Retry").click())).toContain(
    "turns down the change",
  );
  await box(page).fill("Drop it too.");
  expect(await asked(page, "dismiss", () => button(page, "Reply").click())).toContain(
    "turns down the change",
  );
  expect(sent).toEqual(["ack"]);

  await asked(page, "accept", () => button(page, "Reply").click());
  expect(await issue.says("Turned down")).toContain("The operator, on the dashboard");
  await goTo(page, "Diff");
  await expectText(region(page, "Diff")).toContain("+add column;");
  const second = await migrates("add column;\ndrop column;\n");
  await expectText(region(page, "Diff")).toContain("This is not the latest audit");
  expect(await region(page, "Diff").innerText()).not.toContain("drop column");
  expect(await places()).toEqual(before);
  await button(page, "Approve").click();
  await expectText(page.getByRole("alert")).toContain(`is at ${second.commit!.slice(0, 10)} now`);
  await photograph(page, "stale");
  await goTo(page, "Audits");
  await expectText(region(page, "Audits")).toMatch(/Approval is pending[^]*Approval was not given/);

  await goTo(page, "Conversation");
  await box(page).fill("/countersign approve");
  await expectText(page.getByRole("note")).toContain("This sends the command approve");
  await button(page, "Reply").click();
  await issue.says("Approved");
  await issue.says("Audit passed");
  expect(await issue.reaches("done")).toMatchObject({ commit: second.commit });
});

test("an answer outlasts a lost response, another tab's sign-in, the end of the sign-in, and Retry", async () => {
  const world = await startWorld();
  const issue = await world.open();
  await issue.assign();
  const { id } = await askQuestion(world, issue);
  const page = await visit(world, `dispatches/${id}`);
  const other = await page.context().newPage();
  const signInElsewhere = async () => {
    const signedIn = other.waitForResponse((response) => response.request().method() === "POST");
    await other.goto(`${world.url()}/#token=${world.settings.server.token}`);
    await signedIn;
    await button(other, "Sign out").waitFor();
  };

  await box(page).fill("Friend, please.");
  await signInElsewhere();
  await page.route("**/commands", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Reply").click();
  await expectText(page.getByRole("alert")).toContain("safe to send this again");
  await issue.says("Reply");
  await page.reload();
  await button(page, "Reply").click();
  await expect.poll(() => box(page).inputValue()).toBe("");
  expect((await region(page, "Conversation").innerText()).match(/Friend, please/g)).toHaveLength(1);

  await askQuestion(world, issue);
  await box(page).fill("Pal, after all.");
  await button(other, "Sign out").click();
  await expectText(page.getByRole("heading", { level: 1 })).toBe("Sign in to Countersign");
  await signInElsewhere();
  expect(await box(page).inputValue()).toBe("Pal, after all.");
  await button(page, "Retry").click();
  await issue.says("Reply");
  const worker = await world.worker();
  expect(worker.prompt).toContain("Pal, after all.");
  await issue.reaches("working");

  worker.uses({ usd: 1.25 });
  await expectText(page.getByRole("complementary")).toContain("$1.25");
  await button(page, "Sign out").click();
  await expectText(page.getByRole("heading", { level: 1 })).toBe("Sign in to Countersign");
});

test("the pages say so when a key is refused and comments do not get through", async () => {
  const world = await startWorld();
  const [held, unheard] = [await world.open(), await world.open()];
  await unheard.assign();
  const worker = await world.worker();
  await unheard.reaches("working");
  await held.assign();
  (await world.worker()).isTurnedAway("auth");
  await held.reaches("waiting");
  const page = await visit(world);
  await expectText(region(page, "Needs a person")).toContain("Agent credentials");

  const refusal = { on: "create-comment", as: 401, times: 1000 } as const;
  const mend = world.github.failNext(refusal);
  worker.does({ say: '{ "status": "question", "text": "Friend or pal?" }' });
  await page.getByRole("link", { name: "Writes have failed" }).click();
  await expectText(region(page, "Failed writes")).toMatch(/Comment\s+Retrying[^]*401/);
  expect(await region(page, "Ignored events").innerText()).not.toContain("Own write");
  await photograph(page, "failing-system");
  await region(page, "Failed writes").getByRole("link").click();
  await expectText(region(page, "Conversation")).toContain("Not posted yet");
  await photograph(page, "failing-conversation");

  mend();
  await unheard.says("Question");
  await unheard.reaches("waiting");
  await expectText(page.getByRole("main")).not.toMatch(/Not posted|did not reach/);
});

test("Back returns to the page of results that was left", async () => {
  const world = await startWorld({ idle: true });
  await storeBusyMonth(world.store);
  await world.start("web");
  const page = await visit(world, "dispatches");
  const first = page.getByRole("listitem").first().locator("strong");
  const link = () => page.getByRole("listitem").first().getByRole("link").getAttribute("href");
  const newest = await link();
  await button(page, "Older").click();
  await expect.poll(link).not.toBe(newest);
  const older = await link();
  await first.click();
  await region(page, "Timeline").waitFor();
  await page.goBack();
  await button(page, "Newer").waitFor();
  expect(await link()).toBe(older);
});

test("the board and the dispatch name what is running, with a time that ticks", async () => {
  const gates = await createGates();
  const world = await startWorld({ repo: { checks: { unit: gates.wait("check") } } });
  const issue = await world.open();
  await issue.assign();
  (await world.worker()).does(GOOD_WORK);
  await issue.says("Work report");
  const page = await visit(world);
  const timer = page.getByRole("timer");
  await expectText(timer).toMatch(/^In progress: check unit on the change \(\d+s\)$/);
  await expectText(timer).not.toBe(await timer.innerText());
  await photograph(page, "progress-board");
  await timer.click();
  await goTo(page, "Transcript");
  await expectText(page.getByRole("log")).toContain("Started: check unit on the change");
  await expectText(timer).toContain("check unit on the change");
  await photograph(page, "progress-dispatch");

  await gates.open("check");
  (await world.auditor()).passes();
  await issue.says("Audit passed");
  await issue.reaches("done");
  await expect.poll(() => timer.count()).toBe(0);
});
