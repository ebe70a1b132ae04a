import { mkdir, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { runCli } from "../../../src/cli/program.js";
import { removeTree } from "../../../src/sandbox/filesystem/scratch.js";
import { loadConfig } from "../../../src/service/config.js";
import { until } from "../../e2e/support/until.js";
import { type Files, plainGit, writeFiles } from "../../stand-ins/git-remote.js";

/** A new user's clone and terminal. Its PATH and home are its own, so it finds none of this machine's agents. */
export async function createProject(files: Files = {}, remote = "git@github.com:acme/api.git") {
  const dir = await mkdtemp(join(tmpdir(), "cs-setup-"));
  onTestFinished(() => removeTree(dir));
  const [cwd, bin] = [join(dir, "api"), join(dir, "bin")];
  await Promise.all([mkdir(cwd), mkdir(bin)]);
  await writeFiles(cwd, files);
  const git = (...args: string[]) => plainGit(cwd, ...args);
  await git("init", "--quiet", "--template=");
  await git("remote", "add", "origin", remote);

  const environment: Record<string, string> = { PATH: bin, HOME: dir };
  const output = { stdout: "", stderr: "" };
  const stream = (name: keyof typeof output) => ({ write: (text: string) => (output[name] += text) });
  const terminal = { cwd, environment, stdout: stream("stdout"), stderr: stream("stderr") };
  return {
    dir,
    cwd,
    git,
    environment,
    terminal,
    output,
    read: (name: string) => readFile(join(cwd, name), "utf8"),
    /** As a service that has only the files would load it. */
    config: () => loadConfig(join(cwd, "countersign.yaml"), {}),
    async install(name: string, script = "exit 1") {
      await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      return join(bin, name);
    },
    async cli(...args: string[]) {
      Object.assign(output, { stdout: "", stderr: "" });
      return { code: await runCli(args, terminal), ...output };
    },
    link: () => until("the link", () => /^ {2}(http:\/\/127\S+)$/m.exec(output.stdout)?.[1]),
  };
}

/** Posts a page's form as a browser does, and gives the address that it is sent on to. */
export async function submit(html: string) {
  const attribute = (name: string) =>
    new RegExp(`${name}='([^']*)'`).exec(html)![1]!.replaceAll("&#39;", "'").replaceAll("&amp;", "&");
  const body = new URLSearchParams({ manifest: attribute("value") });
  const response = await fetch(attribute("action"), { method: "POST", body, redirect: "manual" });
  if (response.status !== 302) throw new Error(`GitHub said ${response.status}: ${await response.text()}`);
  return response.headers.get("location")!;
}
