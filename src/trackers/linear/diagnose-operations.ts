import { z } from "zod";
import { operation } from "./operation.js";

export const listTeams = operation(
  `query ListTeams($after: String) {
    teams(first: 100, after: $after) { nodes { key name } pageInfo { hasNextPage endCursor } }
  }`,
  {
    teams: z.object({
      nodes: z.array(z.object({ key: z.string(), name: z.string() })),
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
    }),
  },
);
