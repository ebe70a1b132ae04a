import { defineConfig } from "vitest/config";
import quick from "./vitest.config.js";

// These need only Node and git too, but would take `npm test` past five minutes on a small machine.
export default defineConfig({
  ...quick,
  test: { ...quick.test, include: ["test/**/*.slow.test.ts"], exclude: [] },
});
