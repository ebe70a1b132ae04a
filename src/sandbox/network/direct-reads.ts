// A stream allocates 64 kB for each read. Large reads into one buffer halve what a download costs the service.
import type { OnReadOpts } from "node:net";
import type { Writable } from "node:stream";

const READ_BYTES = 512 * 1024;

/**
 * Makes a socket write what it reads straight to `client`. It emits no `data`, but ends and closes as usual. It pauses
 * whenever the client falls behind, until `resume` is called.
 */
export function readsInto(client: Writable, resume: () => void): OnReadOpts {
  const spare: Buffer[] = [];
  let next: Buffer = Buffer.allocUnsafeSlow(READ_BYTES);
  return {
    buffer: () => next,
    callback(bytes) {
      const filled = next;
      let isBehind = false;
      client.write(filled.subarray(0, bytes), () => {
        if (!isBehind) return;
        spare.push(filled);
        resume();
      });
      isBehind = client.writableLength > 0;
      // Others can resume the socket too, and must not overwrite what is still being sent.
      if (isBehind) next = spare.pop() ?? Buffer.allocUnsafeSlow(READ_BYTES);
      return !isBehind;
    },
  };
}
