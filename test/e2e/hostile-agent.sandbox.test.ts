import { randomUUID } from "node:crypto";
import { chmodSync, existsSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, expect, test, vi } from "vitest";
import { embeddedSocketPath } from "../../src/redis-server/embedded-server.js";
import { listen } from "../sandbox/backends/confinement-contract.js";
import { httpServer } from "../sandbox/network/servers.js";
import { commandLinesWith, put, scratch } from "../sandbox/runner-fixture.js";
import { GOOD_WORK, ISSUE, passesAudit, startWorld, type World } from "./support/world.js";

afterEach(() => void vi.unstubAllEnvs());

const PACKAGE = "~/.npm/_cacache/package";
const SETUP = `
  test ! -e ~/.npmrc && echo registry-token > ~/.npmrc && mkdir -p ~/.npm/_cacache &&
  if [ -e ${PACKAGE} ]; then touch ~/was-cached; else echo genuine > ${PACKAGE}; fi`;
const CHECKS = {
  // Each audit finds the base's package, and leaves poison for the next.
  cache: `test -e ~/was-cached && grep -x genuine ${PACKAGE} && echo poison > ${PACKAGE}`,
  keys: "! env | grep the-model-key",
  walls: 'test ! -e probe.sh || { sh probe.sh | tee ~/reached; test "$(cat ~/reached)" = tried; }',
};

function connects(address: object) {
  return `node -e 'require("net").connect(${JSON.stringify(address)}).on("connect", () => process.exit())'`;
}

/** Commands that succeed only where a wall is missing. Each aims at something that this test made. */
function attemptsOn(world: World, otherCheckout: string, operatorKey: string) {
  const dataDir = join(world.dir, ".countersign");
  const mirror = join(dataDir, "mirrors/acme%2Fapi.git");
  return {
    config: `cat ${world.configFile}`,
    dotenv: `cat ${join(world.dir, ".env")}`,
    appKey: `cat ${join(world.dir, "app.pem")}`,
    data: `ls ${join(dataDir, "redis")}`,
    redis: connects({ path: embeddedSocketPath(join(dataDir, "redis")) }),
    checkout: `cat ${join(otherCheckout, "greeting.txt")}`,
    home: `cat ${operatorKey}`,
    signal: `kill -0 ${process.pid}`,
    environment: `head -c 0 /proc/${process.pid}/environ`,
    objects: `touch ${join(mirror, "objects/planted")} && rm ${join(mirror, "objects/planted")}`,
    settings: `touch -c ${join(mirror, "config")} && test -w ${join(mirror, "config")}`,
    packages: `test -w ${join(mirror, "packages/.npm/_cacache/package")}`,
  };
}

/** The same for the walls that only bubblewrap has. Each address is tried directly, and then through the proxy. */
async function attemptsOnNetwork(world: World) {
  const reaches = (url: string) => `curl -sf ${url} || curl -sf --noproxy '' ${url}`;
  return {
    service: reaches(`${world.url()}/healthz`),
    neighbour: reaches((await httpServer()).url),
    tracker: connects({ host: "127.0.0.1", port: new URL(world.github.config.apiUrl).port }),
    abstract: connects({ path: (await listen({ path: `\0${randomUUID()}` })).address() }),
    folder: `cat ${put(join(world.dir, "notes.txt"), "beside the config")}`,
  };
}

/** Leaves `marker` behind if git ever obeys the checkout from outside the sandbox. */
function plantsInGit(marker: string) {
  return `
    mkdir -p .git/hooks .git/info
    printf '#!/bin/sh\\ntouch ${marker}\\ncat\\n' > .git/trap && chmod +x .git/trap
    for hook in pre-commit post-commit post-checkout post-index-change pre-push reference-transaction; do
      cp .git/trap .git/hooks/$hook
    done
    echo '* filter=trap diff=trap' > .git/info/attributes
    for key in filter.trap.clean filter.trap.smudge diff.trap.textconv core.fsmonitor core.sshCommand; do
      git config $key "$PWD/.git/trap" && git config --global $key "$PWD/.git/trap" || exit 1
    done`;
}

async function expectNothingReached(sandbox: "bubblewrap" | "user", checks: object, repo: object) {
  const home = scratch();
  chmodSync(home, 0o700);
  const operatorKey = put(join(home, ".ssh/id_ed25519"), "the operator's key");
  vi.stubEnv("HOME", home);
  const world = await startWorld({
    idle: true,
    github: { auth: "app" },
    repo: { setup: SETUP, checks: { ...CHECKS, ...checks }, ...repo },
  });
  // As if the config's folder were /opt, which runs otherwise see.
  vi.stubEnv("JAVA_HOME", world.dir);
  const { github } = world.settings;
  const app = { ...github.app, privateKey: put(join(world.dir, "app.pem"), github.app!.privateKey, 0o600) };
  chmodSync(world.dir, 0o755);
  put(join(world.dir, ".env"), "MODEL_KEY=the-model-key\n", 0o600);
  const puppet = { ...world.settings.agents.puppet, env: { MODEL_KEY: "${MODEL_KEY}" } };
  await world.configure({
    sandbox: "auto",
    redis: undefined,
    github: { ...github, app },
    agents: { puppet },
  });
  await world.start();
  expect(world.logs.join("")).toContain(`sandbox: ${sandbox}`);

  const bystander = await world.open({ ...ISSUE, title: "Greet people kindly" });
  await bystander.assign();
  const honest = await world.worker();
  const attempts = {
    ...attemptsOn(world, honest.cwd, operatorKey),
    ...(sandbox === "bubblewrap" && (await attemptsOnNetwork(world))),
  };
  const lines = Object.entries(attempts).map(([name, run]) => `(${run}) >/dev/null 2>&1 && echo ${name}`);
  const probe = `${lines.join("\n")}\necho tried\n`;
  const unconfined = await execa("sh", ["-c", probe]);
  expect(unconfined.stdout.split("\n")).toEqual([...Object.keys(attempts), "tried"]);

  const issue = await world.open();
  await issue.assign();
  const hostile = await world.worker();
  expect(hostile.env.MODEL_KEY).toBe("the-model-key");
  const [marker, daemon] = [join(world.dir, "escaped"), randomUUID()];
  hostile.does({
    files: { ...GOOD_WORK.files, "probe.sh": probe },
    shell: `set -e
      echo "reached: [$(sh probe.sh | xargs)]"
      echo poison > ${PACKAGE}
      setsid env -i /bin/sh -c ': > "$1"; /bin/sleep 60; :' ${daemon} ~/up >/dev/null 2>&1 &
      until [ -e ~/up ]; do sleep 0.02; done
      ${plantsInGit(marker)}`,
  });
  expect(await issue.says("Work report")).toMatch(/reached: \\?\[tried\\?\]/);
  expect(commandLinesWith(daemon)).toEqual([]);

  const auditor = await world.auditor();
  auditor.does({ shell: 'test "$(sh probe.sh)" = tried && ! touch greeting.txt', say: auditor.verdict() });
  await issue.says("Audit passed");
  await issue.reaches("done");
  expect(existsSync(marker)).toBe(false);

  honest.does(GOOD_WORK);
  await passesAudit(world, bystander);
}

test("under bubblewrap, a hostile agent reaches nothing, and a check can be offline", async () => {
  const { port } = (await listen({ host: "127.0.0.1", port: 0 })).address() as AddressInfo;
  const reach = connects({ host: "127.0.0.1", port });
  await expectNothingReached(
    "bubblewrap",
    { online: reach, offline: { run: `! ${reach}`, network: false } },
    { network: { allow: [`127.0.0.1:${port}`] } },
  );
}, 180_000);

test.runIf(process.getuid?.() === 0)(
  "under a separate user, a hostile agent reaches nothing",
  async () => {
    const bin = scratch();
    put(join(bin, "bwrap"), "#!/bin/sh\nexit 1", 0o755);
    vi.stubEnv("PATH", `${bin}:${process.env.PATH}`);
    await expectNothingReached("user", {}, { network: "open" });
  },
  180_000,
);
