import { z } from "zod";
import type { AgentEvent } from "../../dispatch/model/agent-run.js";

const MAX_MESSAGE_LENGTH = 1024 * 1024;
const MAX_OPEN_CALLS = 1000;
const MAX_HELD_INPUT_LENGTH = 10_000;

const label = z.string().max(1000);
const blockSchema = z.object({ text: z.string().default("") });

const toolCallSchema = z.object({
  sessionUpdate: z.enum(["tool_call", "tool_call_update"]),
  toolCallId: label,
  kind: label.nullish(),
  title: z.string().nullish(),
  status: z.string().nullish(),
  rawInput: z.unknown().optional(),
  content: z.array(z.object({ content: blockSchema.optional() })).nullish(),
});

const updateSchema = z.discriminatedUnion("sessionUpdate", [
  z.object({
    sessionUpdate: z.literal("agent_message_chunk"),
    messageId: z.string().nullish(),
    content: blockSchema,
  }),
  z.object({
    sessionUpdate: z.literal("usage_update"),
    cost: z.object({ amount: z.number().positive(), currency: z.literal("USD") }),
  }),
  toolCallSchema,
]);

interface OpenCall {
  name: string;
  kind: string | undefined;
  /** The latest input. Undefined once the call's event is emitted. */
  heldInput: string | undefined;
}

/** Turns the fragments of one ACP turn into whole events, in bounded memory. */
export class Updates {
  message = { text: "", cut: false };
  usedTools = false;
  private draft = "";
  private draftId: string | undefined;
  private readonly calls = new Map<string, OpenCall>();

  /** `onCost` gets the session's total in USD. A total of 0 means an unpriced model, and is skipped. */
  constructor(
    private readonly emit: (event: AgentEvent) => void,
    private readonly onCost: (usd: number) => void,
  ) {}

  read(value: unknown): void {
    const update = updateSchema.safeParse(value).data;
    if (!update) return;
    if (update.sessionUpdate === "usage_update") this.onCost(update.cost.amount);
    else if (update.sessionUpdate !== "agent_message_chunk") this.readToolCall(update);
    else this.addText(update.content.text, update.messageId ?? undefined);
  }

  kindOf(toolCallId: string): string | undefined {
    return this.calls.get(toolCallId)?.kind;
  }

  endTurn(): void {
    for (const call of this.calls.values()) this.emitCall(call);
    this.endMessage();
  }

  private endMessage(): void {
    const cut = this.draft.length > MAX_MESSAGE_LENGTH;
    // Cut at a line end, so that no partial secret escapes redaction.
    const text = cut ? this.draft.slice(0, this.draft.lastIndexOf("\n", MAX_MESSAGE_LENGTH) + 1) : this.draft;
    this.draft = "";
    if (!cut && text.trim() === "") return;
    this.message = { text, cut };
    this.emit({ type: "text", text });
  }

  private addText(text: string, messageId: string | undefined): void {
    if (messageId !== this.draftId) this.endMessage();
    this.draftId = messageId;
    if (this.draft.length <= MAX_MESSAGE_LENGTH) this.draft += text;
  }

  private readToolCall(update: z.infer<typeof toolCallSchema>): void {
    const { toolCallId, status, content } = update;
    if (update.sessionUpdate === "tool_call") this.endMessage();
    this.usedTools = true;
    const name = label.safeParse(update.title).data ?? update.kind ?? "tool";
    const call = this.calls.get(toolCallId) ?? { name, kind: undefined, heldInput: "{}" };
    call.kind = update.kind ?? call.kind;

    if (call.heldInput !== undefined) {
      if (update.rawInput != null) call.heldInput = JSON.stringify(update.rawInput);
      // A pending call often has only part of its input, as the model is still writing it.
      const isPending = (status ?? "pending") === "pending";
      if (!isPending || call.heldInput.length > MAX_HELD_INPUT_LENGTH) this.emitCall(call);
    }
    if (status === "completed" || status === "failed") {
      this.calls.delete(toolCallId);
      const text = (content ?? []).flatMap((part) => part.content?.text ?? []).join("\n");
      this.emit({ type: "tool-result", text, failed: status === "failed" });
    } else if (this.calls.size < MAX_OPEN_CALLS) {
      this.calls.set(toolCallId, call);
    }
  }

  private emitCall(call: OpenCall): void {
    if (call.heldInput !== undefined) this.emit({ type: "tool", name: call.name, input: call.heldInput });
    call.heldInput = undefined;
  }
}
