import type { ConfigOf } from "../adapter.js";

interface McpEntry {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** An agent's `mcp` setting in the shape that the CLIs share. `extra` adds or overrides one CLI's fields. */
export function mcpServers(
  { mcp }: Pick<ConfigOf<"claude">, "mcp">,
  extra?: (entry: McpEntry) => object,
): Record<string, object> {
  const servers = Object.entries(mcp).map(([name, server]) => {
    const [command, ...args] = server.command;
    const entry = { command, args, env: server.env };
    return [name, { ...entry, ...extra?.(entry) }] as const;
  });
  return Object.fromEntries(servers);
}
