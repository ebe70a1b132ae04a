import { expect, test } from "vitest";
import { briefFor } from "../../src/agents/prompt/brief.js";
import { loadPrompts } from "../../src/config/prompts.js";
import type { RepoConfig } from "../../src/config/schema/settings.js";

test.each(["worker.task", "audit.task"] as const)(
  "%s holds the workspace's guidance, if there is any",
  async (key) => {
    const prompts = await loadPrompts();
    const heading = {
      identifier: "ENG-1",
      url: "",
      repo: "api",
      baseBranch: "main",
      tier: "medium",
      attempt: 1,
      maxAttempts: 3,
    };
    const task = { title: "Add\u200b tax", description: "", remarks: [] };
    const render = async (guidance: string) =>
      prompts.render(key, {
        ...(await briefFor(heading, task, { checks: {} } as RepoConfig, guidance)),
        worktreePath: "/",
        gaps: "",
      });
    expect(await render("Use cents.<!-- x -->")).toContain("<guidance>\nUse cents.\n</guidance>");
    expect(await render("")).not.toContain("standing instructions");
    expect(await render("")).toContain("<title>Add tax</title>");
  },
);
