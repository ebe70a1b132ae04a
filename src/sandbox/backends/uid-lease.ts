import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { execa } from "execa";
import { hasCode } from "../../common/errors.js";

// Outside the ranges that distributions and systemd allocate, and inside a remapped container's range.
const FIRST_UID = 60_600;
const UID_COUNT = 500;

export interface UidLease {
  uid: number;
  release: () => void;
}

export function isRunUid(uid: number): boolean {
  return uid >= FIRST_UID && uid < FIRST_UID + UID_COUNT;
}

/** Finds an id that no account, group, process or other run has, since everything under it will be killed. */
export async function leaseUid(): Promise<UidLease> {
  const offset = randomInt(UID_COUNT);
  for (let step = 0; step < UID_COUNT; step++) {
    const uid = FIRST_UID + ((offset + step) % UID_COUNT);
    const release = await lock(uid);
    if (!release) continue;
    if (await isUnused(uid)) return { uid, release };
    release();
  }
  throw new Error(`All ${UID_COUNT} user ids from ${FIRST_UID} are in use, so none is left for this run.`);
}

/** An abstract socket acts as a machine-wide lock that is released on a crash. */
async function lock(uid: number): Promise<(() => void) | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  try {
    await once(server.listen(`\0countersign-uid-${uid}`), "listening");
  } catch (error) {
    if (hasCode(error, "EADDRINUSE")) return undefined;
    throw error;
  }
  return () => void server.close();
}

// getent exits with 2 for "no such entry"; any other result counts as in use.
const USES = String.raw`
getent passwd "$1"; [ $? = 2 ] || echo account
getent group "$1"; [ $? = 2 ] || echo group
grep -lsE "^Uid:.*[[:space:]]$1([[:space:]]|$)" /proc/[0-9]*/status
echo checked
`;

async function isUnused(uid: number): Promise<boolean> {
  const { stdout } = await execa("/bin/sh", ["-c", USES, "sh", `${uid}`], { reject: false });
  return stdout === "checked";
}
