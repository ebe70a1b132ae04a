import { z } from "zod";

const checkSchema = z.object({
  run: z.string(),
  cwd: z.string().optional(),
  junit: z.string().optional(),
  focus: z.string().optional(),
  proof: z.boolean().optional(),
});
export type ProposedCheck = z.infer<typeof checkSchema>;

/** Shaped like a repo's entry in countersign.yaml. */
export const proposalSchema = z.object({
  install: z.string().optional(),
  services: z.record(z.string(), z.enum(["postgres", "redis"])).optional(),
  setup: z.string().optional(),
  env: z.record(z.string(), z.string()).optional(),
  checks: z.record(z.string(), checkSchema).optional(),
});
export type Proposal = z.infer<typeof proposalSchema>;

export interface Detection {
  proposal: Proposal;
  /** Whether one of the checks runs tests. */
  hasTests: boolean;
  /** What is missing or weak in the proposal, such as a server that has no preset. */
  notes: string[];
}

/** What the user has chosen already. The proposal leaves out whatever only served the detected ones. */
export interface OwnCommands {
  /** A config's own `setup` already provides any servers that its tests need. */
  setup?: boolean;
  install?: boolean;
  checks?: boolean;
}

/** The services and checks of a proposal, a line each. */
export function describeChecks({ services = {}, env = {}, checks = {} }: Proposal): string[] {
  return [
    ...Object.keys(services).map((name) => `Service: ${name}`),
    ...Object.entries(env).map(([name, value]) => `Variable: ${name}=${value}`),
    ...Object.entries(checks).map(
      ([name, { run, cwd }]) => `Check ${name}${cwd ? `, in ${cwd}` : ""}: ${run}`,
    ),
  ];
}

export function joinCommands(lines: (string | undefined)[]): string | undefined {
  return [...new Set(lines)].filter(Boolean).join(" && ") || undefined;
}
