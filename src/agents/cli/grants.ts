import type { AgentRequest, AgentResult } from "../agent.js";

/** What one run may use of its agent's `ask`, and what it was denied. An auditor is never granted anything. */
export class Grants {
  readonly granted: string[];
  readonly withheld: string[];
  private readonly denied = new Set<string>();

  constructor({ ask = [] }: { ask?: readonly string[] | undefined }, { role, granted = [] }: AgentRequest) {
    this.granted = ask.filter((tool) => role === "worker" && granted.includes(tool));
    this.withheld = ask.filter((tool) => !this.granted.includes(tool));
  }

  /** Records the `ask` entries that match a denied call. Only configured entries are ever shown to a person. */
  noteDenial(covers: (entry: string) => boolean): void {
    for (const entry of this.withheld.filter(covers)) this.denied.add(entry);
  }

  get anyDenied(): boolean {
    return this.denied.size > 0;
  }

  addTo(result: AgentResult): AgentResult {
    return this.anyDenied ? { ...result, denied: [...this.denied] } : result;
  }
}
