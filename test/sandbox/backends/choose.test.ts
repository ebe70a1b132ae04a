import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { SetupError } from "../../../src/common/errors.js";
import { chooseSandbox } from "../../../src/sandbox/backends/choose.js";
import { put, scratch } from "../runner-fixture.js";

afterEach(() => void vi.unstubAllEnvs());

it("names the causes and the choices when nothing works", async () => {
  vi.stubEnv("PATH", scratch());
  const choosing = chooseSandbox("auto", { hidden: [] });
  await expect(choosing).rejects.toThrow(SetupError);
  await expect(choosing).rejects.toThrow(
    /bwrap is not on PATH.*a separate user: .*Install bubblewrap.*wrapper.*sandbox: off/s,
  );
});

it("passes on why an installed bubblewrap fails, and does not fall back when it was asked for", async () => {
  const bin = scratch();
  put(join(bin, "bwrap"), "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1", 0o755);
  vi.stubEnv("PATH", `${bin}:/usr/bin:/bin`);
  const choosing = chooseSandbox("bubblewrap", { hidden: [] });
  await expect(choosing).rejects.toThrow(/bwrap: no permission\n\S+bwrap is installed/);
  await expect(choosing).rejects.not.toThrow(/install bubblewrap|a separate user:/i);
});
