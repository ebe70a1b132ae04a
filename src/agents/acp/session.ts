import type { ClientContext, McpServer } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { messageOf } from "../../common/errors.js";
import type { ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";

const PROTOCOL_VERSION = 1;

const initializeSchema = z.object({
  protocolVersion: z.number(),
  agentCapabilities: z.object({ loadSession: z.boolean().optional() }).nullish(),
});
const optionsSchema = z.object({
  configOptions: z.array(z.object({ id: z.string(), category: z.string().nullish() })).nullish(),
});
const newSessionSchema = optionsSchema.extend({ sessionId: z.string() });

type AcpSession = z.infer<typeof newSessionSchema>;
type LostSession = { failure: "lost-session"; detail: string };

export async function openSession(
  agent: ClientContext,
  config: ConfigOf<"acp">,
  { role, checkout, resume, model = config.model }: AgentRequest,
): Promise<{ id: string; resumable: boolean } | LostSession> {
  const { protocolVersion, agentCapabilities } = initializeSchema.parse(
    await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} }),
  );
  if (protocolVersion !== PROTOCOL_VERSION) {
    throw new Error(
      `it speaks version ${protocolVersion} of ACP, and Countersign speaks ${PROTOCOL_VERSION}`,
    );
  }
  const resumable = agentCapabilities?.loadSession ?? false;
  if (resume && !resumable) return { failure: "lost-session", detail: "it cannot load sessions" };

  // Auditors get no MCP servers, since their tools cannot be known to be read-only.
  const params = { cwd: checkout, mcpServers: role === "auditor" ? [] : mcpServers(config) };
  const session = resume
    ? await loadSession(agent, resume.id, params)
    : newSessionSchema.parse(await agent.request("session/new", params));
  if ("failure" in session) return session;
  if (model !== undefined) await chooseModel(agent, session, model);
  return { id: session.sessionId, resumable };
}

/** ACP has no standard error for an unknown session. Any other error will recur in the new session. */
async function loadSession(
  agent: ClientContext,
  sessionId: string,
  params: { cwd: string; mcpServers: McpServer[] },
): Promise<AcpSession | LostSession> {
  try {
    const loaded = await agent.request("session/load", { sessionId, ...params });
    return { sessionId, ...optionsSchema.nullish().parse(loaded) };
  } catch (error) {
    return { failure: "lost-session", detail: messageOf(error) };
  }
}

async function chooseModel(
  agent: ClientContext,
  { sessionId, configOptions }: AcpSession,
  model: string,
): Promise<void> {
  const option = configOptions?.find(({ category }) => category === "model");
  if (!option)
    throw new Error("it offers no choice of model over ACP, so move `model` into its `args` or `env`");
  await agent.request("session/set_config_option", { sessionId, configId: option.id, value: model });
}

function mcpServers({ mcp }: ConfigOf<"acp">): McpServer[] {
  return Object.entries(mcp).map(([name, server]) => ({
    name,
    command: server.command[0],
    args: server.command.slice(1),
    env: Object.entries(server.env).map(([variable, value]) => ({ name: variable, value })),
  }));
}
