import { z } from "zod";

/** An audited change, for people to read. It is stored beside the dispatch, and no decision looks at it. */
export const diffSchema = z.object({
  files: z.array(
    z.object({
      path: z.string(),
      status: z.enum(["added", "modified", "deleted"]),
      /** Binary, or too large to diff. */
      opaque: z.boolean(),
      added: z.number(),
      removed: z.number(),
      /** Its hunks, from the first `@@` line on. */
      patch: z.string(),
      /** Some or all of the patch is left out. */
      cut: z.boolean(),
    }),
  ),
  moreFiles: z.number(),
});
export type Diff = z.infer<typeof diffSchema>;
