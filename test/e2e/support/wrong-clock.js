// Loaded before the service, with a file's path as its query. The file says how far ahead this process's clock is.
import { readFileSync } from "node:fs";

const file = decodeURIComponent(new URL(import.meta.url).search.slice(1));
const read = () => Number(readFileSync(file, "utf8"));
let aheadMs = read();
setInterval(() => (aheadMs = read() || aheadMs), 20).unref();

const trueNow = Date.now;
Date.now = () => trueNow() + aheadMs;
globalThis.Date = new Proxy(Date, {
  construct: (target, args, subclass) =>
    Reflect.construct(target, args.length > 0 ? args : [Date.now()], subclass),
});
