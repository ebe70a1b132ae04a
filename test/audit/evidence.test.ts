import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { citationExists } from "../../src/audit/auditor/evidence.js";
import type { AuditFacts } from "../../src/audit/auditor/prompt.js";
import type { Subject } from "../../src/audit/subject.js";
import { readChange } from "../../src/audit/threads/reader.js";
import { Repository } from "../../src/git/repository.js";
import { removeTree } from "../../src/sandbox/filesystem/scratch.js";
import { createRemote } from "../stand-ins/git-remote.js";

it("accepts only citations of files, folders and lines that the commit has", async () => {
  const dir = await mkdtemp(join(tmpdir(), "cs-evidence-"));
  onTestFinished(() => removeTree(dir));
  const remote = await createRemote(join(dir, "remote.git"), { "src/two.js": "1\n2\n", "empty.js": "" });
  const repo = new Repository(remote.path, new AbortController().signal);
  const commit = await remote.git("rev-parse", "main");
  const facts = { change: await readChange(repo, commit, commit) } as AuditFacts;

  const sound = ["src/two.js", "src/two.js:2", "src/two.js:1-2", "src", "empty.js"];
  const unsound = ["src/two.js:3", "src:1", "empty.js:1", "two.js", "two.js:1", "src/../empty.js"];
  for (const citation of [...sound, ...unsound]) {
    const found = await citationExists({ repo, commit } as Subject, facts, citation);
    expect(found, citation).toBe(sound.includes(citation));
  }
});
