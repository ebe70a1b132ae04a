import { join } from "node:path";
import { expect, it } from "vitest";
import { diagnoseBubblewrap } from "../../../src/sandbox/backends/diagnose-bubblewrap.js";
import { put, scratch } from "../runner-fixture.js";

// The errors are those that users of these systems report. test/docker causes the ones that any Linux can.
const LOOPBACK = "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted";
const NO_NAMESPACE =
  "bwrap: No permissions to create new namespace, likely because the kernel does not allow";
const UBUNTU = { "sys/kernel/apparmor_restrict_unprivileged_userns": "1", "self/attr/current": "unconfined" };
const DOCKER_ON_UBUNTU = {
  ...UBUNTU,
  "self/attr/current": "docker-default (enforce)",
  "self/status": "NoNewPrivs:\t1\nSeccomp:\t2\nSeccomp_filters:\t1",
  "self/mountinfo": "1 2 0:3 /bus /proc/bus ro - proc proc rw",
};

function fixesFor(error: string, files: Record<string, string>) {
  const proc = scratch();
  for (const [path, text] of Object.entries(files)) put(join(proc, path), `${text}\n`);
  return diagnoseBubblewrap("/opt/bin/bwrap", error, proc).map(({ fix }) => fix);
}

it.each([
  [LOOPBACK, UBUNTU, '"/opt/bin/bwrap" flags=(unconfined) { userns, }'],
  ["bwrap: setting up uid map: Permission denied", UBUNTU, "apparmor_parser"],
  [LOOPBACK, { ...DOCKER_ON_UBUNTU, ...UBUNTU }, "apparmor_parser"],
  [NO_NAMESPACE, { "sys/kernel/unprivileged_userns_clone": "0" }, "kernel.unprivileged_userns_clone=1"],
  [NO_NAMESPACE, DOCKER_ON_UBUNTU, "seccomp=docker/seccomp.json"],
  ["bwrap: Failed to make / slave: Permission denied", DOCKER_ON_UBUNTU, "allows userns, mount"],
  ["bwrap: Can't mount proc on /newroot/proc: Operation not permitted", DOCKER_ON_UBUNTU, "systempaths"],
])("finds the one fix for %s (%#)", (error, files, fix) => {
  expect(fixesFor(error, files)).toEqual([expect.stringContaining(fix)]);
});

it("blames no setting that is off, or that does not fit the error", () => {
  expect(fixesFor(LOOPBACK, { "sys/kernel/apparmor_restrict_unprivileged_userns": "0" })).toEqual([]);
  expect(fixesFor("bwrap: Unknown option --cap-drop", DOCKER_ON_UBUNTU)).toEqual([]);
});
