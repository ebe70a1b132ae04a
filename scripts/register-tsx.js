// Lets a worker thread load TypeScript. Threads inherit that from neither tsx nor vitest.
import { register } from "tsx/esm/api";

register();
