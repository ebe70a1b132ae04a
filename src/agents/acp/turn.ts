import type * as Sdk from "@agentclientprotocol/sdk";
import { z } from "zod";
import { messageOf } from "../../common/errors.js";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";
import type { Usage } from "../../dispatch/model/usage.js";
import type { ConfigOf } from "../adapter.js";
import type { AgentRequest } from "../agent.js";
import { Grants } from "../cli/grants.js";
import type { Conclusion } from "../cli/run-record.js";
import { tokenCount } from "../cli/usage.js";
import { concludeError, concludeTurn } from "./conclusion.js";
import { answerPermission } from "./permission.js";
import { openSession } from "./session.js";
import { AcpTransport } from "./transport.js";
import { Updates } from "./updates.js";

const NO_USAGE: Usage = { inputTokens: 0, cachedTokens: 0, outputTokens: 0, usd: null };

const turnSchema = z.object({
  stopReason: z.string(),
  // Usage is not yet stable in ACP, so an unrecognised shape counts as unknown.
  usage: z
    .object({
      inputTokens: tokenCount,
      outputTokens: tokenCount,
      thoughtTokens: tokenCount.nullish(),
      cachedReadTokens: tokenCount.nullish(),
      cachedWriteTokens: tokenCount.nullish(),
    })
    .optional()
    .catch(undefined),
});

/** One turn with an ACP agent, from the handshake to its stop reason. */
export class AcpTurn {
  // Ignores the history that is replayed when a session loads.
  readonly transport = new AcpTransport((update) => this.prompted && this.updates.read(update));
  /** ACP reports cost for the whole session. Token counts are treated as per turn. */
  totals: Usage | undefined;
  readonly grants: Grants;
  private prompted = false;
  private usage = NO_USAGE;
  private readonly updates: Updates;

  constructor(
    private readonly config: ConfigOf<"acp">,
    private readonly request: AgentRequest,
    private readonly emit: (event: AgentEvent) => void,
  ) {
    this.grants = new Grants(config, request);
    this.updates = new Updates(emit, (usd) => this.addCost(usd));
  }

  /** Returns undefined if the agent exited before answering. */
  async run(sdk: typeof Sdk): Promise<Conclusion> {
    // No file or terminal capability is offered: the agent must act inside its sandbox.
    const connection = sdk
      .client({ name: "countersign" })
      .onRequest("session/request_permission", ({ params: { toolCall, options } }) =>
        answerPermission(
          this.request.role,
          toolCall.kind ?? this.updates.kindOf(toolCall.toolCallId) ?? "other",
          options,
          this.grants,
        ),
      )
      .connect(this.transport.stream);
    try {
      return await this.takeTurn(connection.agent);
    } catch (error) {
      this.updates.endTurn();
      if (error instanceof sdk.RequestError) return concludeError(error);
      if (connection.signal.aborted && this.transport.ended) return undefined;
      const detail =
        error instanceof z.ZodError ? `its answer is not ACP: ${z.prettifyError(error)}` : messageOf(error);
      return { failure: "crash", detail };
    } finally {
      connection.close();
      this.transport.stdin.destroy();
    }
  }

  private async takeTurn(agent: Sdk.ClientContext): Promise<Conclusion> {
    const { system, prompt, role } = this.request;
    const session = await openSession(agent, this.config, this.request);
    if ("failure" in session) return session;
    if (session.resumable) this.emit({ type: "session", id: session.id });

    // The prompt never comes first, since agents treat a leading slash as a command.
    const text = [system, `Task:\n\n${prompt}`].filter((part) => part !== "").join("\n\n");
    this.prompted = true;
    const { stopReason, usage } = turnSchema.parse(
      await agent.request("session/prompt", { sessionId: session.id, prompt: [{ type: "text", text }] }),
    );
    this.prompted = false;
    this.updates.endTurn();
    if (usage) {
      this.addUsage({
        inputTokens: usage.inputTokens + (usage.cachedWriteTokens ?? 0),
        cachedTokens: usage.cachedReadTokens ?? 0,
        outputTokens: usage.outputTokens + (usage.thoughtTokens ?? 0),
      });
    }
    // Some agents end their turn with no message when a tool is denied.
    if (role === "worker" && this.grants.anyDenied && ["end_turn", "cancelled"].includes(stopReason))
      return { message: this.updates.message.text || "I stopped at a tool that I was denied." };
    return concludeTurn(stopReason, this.updates, role);
  }

  private addCost(sessionUsd: number): void {
    const before = this.request.resume?.totals?.usd ?? 0;
    this.totals = { ...NO_USAGE, usd: sessionUsd };
    // A lower total means that the agent restarted its count.
    this.addUsage({ usd: sessionUsd >= before ? sessionUsd - before : sessionUsd });
  }

  private addUsage(known: Partial<Usage>): void {
    this.usage = { ...this.usage, ...known };
    this.emit({ type: "usage", usage: this.usage });
  }
}
