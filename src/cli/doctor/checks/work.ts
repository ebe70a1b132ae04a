import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { diagnoseSafely, type Diagnosis, failure, ok, warning } from "../../../common/diagnosis.js";
import { SetupError } from "../../../common/errors.js";
import { LiveConfig } from "../../../config/live.js";
import type { Config } from "../../../config/schema/settings.js";
import { agentsInUse } from "../../../config/validation/agents.js";
import { connectPlatforms, type Platforms } from "../../../platforms/connections.js";
import { PLATFORMS } from "../../../platforms/registry.js";
import { NoSandboxError } from "../../../sandbox/backends/choose.js";
import { removeTree } from "../../../sandbox/filesystem/scratch.js";
import { checkNetworks, type Sandbox } from "../../../sandbox/sandbox.js";
import { createTools, sandboxFor } from "../../../service/tools.js";
import { createStageDeps } from "../../../stages/deps.js";
import type { SharedState } from "../../../store/shared-state.js";
import type { DoctorContext } from "../context.js";
import { diagnoseAgent } from "./agents.js";
import { diagnoseRepo } from "./repos.js";

/** Takes the place of a sandbox that does not work, so that nothing runs unconfined. */
const REFUSING_SANDBOX: Sandbox = {
  name: "off",
  prepare: () =>
    Promise.reject(new SetupError("It cannot be run without a sandbox. Repair the sandbox first.")),
};

/** Checks the sandbox, the agents and the repos, in a temporary folder apart from the service's mirrors. */
export async function* diagnoseWork(
  context: DoctorContext,
  shared: SharedState,
  quick: boolean,
): AsyncGenerator<Diagnosis> {
  const { config } = context;
  const { sandbox, found } = await diagnoseSandbox(config);
  yield* found;
  const notRun = sandbox === REFUSING_SANDBOX ? "no sandbox works" : quick ? "--quick was given" : null;

  const dataDir = await mkdtemp(join(tmpdir(), "countersign-doctor-"));
  try {
    // `createTools` throws at the first bad repo or agent, so it is given none. Each is checked below.
    const tools = await createTools(new LiveConfig({ ...config, repos: {} }), sandbox, [], context);
    const platforms = await connectHosts(context, shared);
    const stageDepsFor = createStageDeps(dataDir, tools.depsFor, { platforms, log: context.log });
    const stageDeps = stageDepsFor({ ...config, dataDir });
    for (const [name, settings] of Object.entries(config.agents)) {
      if (agentsInUse(config).includes(name))
        yield* await diagnoseAgent(context, stageDeps, name, settings, notRun);
    }
    for (const name of Object.keys(config.repos)) yield* diagnoseRepo(context, stageDeps, name, notRun);
    await stageDeps.cleared();
  } finally {
    await removeTree(dataDir);
  }
}

/** Opening a repo needs no issue, and so no Redis. */
function connectHosts({ config, log }: DoctorContext, shared: SharedState): Promise<Platforms> {
  const redis = (): never => {
    throw new Error("A code host asked for Redis.");
  };
  return connectPlatforms(
    () => config,
    { redis, shared, log },
    PLATFORMS.filter(({ hostsRepos }) => hostsRepos),
  );
}

async function diagnoseSandbox(config: Config): Promise<{ sandbox: Sandbox; found: Diagnosis[] }> {
  let sandbox: Sandbox;
  try {
    sandbox = await sandboxFor(config);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const { detail, fix } =
      error instanceof NoSandboxError
        ? error
        : { detail: error.message, fix: "Correct `sandbox` in the config." };
    return { sandbox: REFUSING_SANDBOX, found: [failure("Sandbox", detail, fix)] };
  }
  const found = await diagnoseSafely("Sandbox", "Correct `sandbox` in the config.", async () => {
    checkNetworks(sandbox, config);
    if (sandbox.name !== "off") return ok("Sandbox", `Agents and checks run in the ${sandbox.name} sandbox.`);
    const fix = "Remove `sandbox: off`. If the sandbox then lacks anything, `doctor` says what.";
    return warning("Sandbox", "It is off, so agents and checks have all the rights of the service.", fix);
  });
  return { sandbox, found };
}
