import { join } from "node:path";
import picomatch from "picomatch";
import { stripAnsi } from "../common/text.js";
import type { CheckConfig } from "../config/config.js";
import type { CheckResult } from "../dispatch/audit-report.js";
import type { Workshop } from "../work/workshop.js";
import { createCheckout } from "../workspace/checkout.js";
import { describeEnding, type ProcessResult, succeeded } from "../workspace/process.js";
import { withRepoCommands } from "../workspace/repo-commands.js";
import type { ChangedFile } from "./changes.js";
import type { Subject } from "./subject.js";

/** Runs the setup and the checks on a clean checkout. A setup appears among the results only if it failed. */
export function runChecks(
  workshop: Workshop,
  subject: Subject,
  files: ChangedFile[],
): Promise<CheckResult[]> {
  const { repo, settings, log } = subject;
  return workshop.checkSlots(subject.brief.repo, async () => {
    const checkout = await createCheckout(repo, join(subject.directory, "checks"), subject);
    const shell = {
      run: workshop.run,
      repo: settings,
      deadlineMs: workshop.config.limits.run,
      signal: repo.signal,
      log,
    };
    return withRepoCommands(checkout, shell, async (commands) => {
      const setup = await commands.setup();
      if (setup && !succeeded(setup.ending)) return [resultOf("setup", setup)];

      const results: CheckResult[] = [];
      for (const [name, check] of Object.entries(settings.checks)) {
        results.push(
          applies(check, files) ? resultOf(name, await commands.check(check.run, check.cwd)) : skipped(name),
        );
      }
      return results;
    });
  });
}

function applies({ paths }: CheckConfig, files: ChangedFile[]): boolean {
  if (!paths) return true;
  const matches = picomatch(paths, { dot: true });
  return files.some(({ path }) => matches(path));
}

function resultOf(name: string, { ending, tail, durationMs }: ProcessResult): CheckResult {
  const status = succeeded(ending) ? "passed" : "failed";
  return { name, status, summary: describeEnding(ending), durationMs, output: stripAnsi(tail) };
}

function skipped(name: string): CheckResult {
  return { name, status: "skipped", summary: "none of its paths changed", durationMs: 0, output: "" };
}
