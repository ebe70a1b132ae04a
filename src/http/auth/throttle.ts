import type { FastifyReply, FastifyRequest } from "fastify";
import type { Services } from "../../engine/services.js";
import { countGuess, GUESSES } from "../../store/guesses.js";
import { HttpError } from "../errors.js";
import { clientOf } from "./client.js";

/** Throws a 429 after too many wrong tokens, even for the right one. `wrong` is the digest of a wrong token. */
export type Throttle = (request: FastifyRequest, reply: FastifyReply, wrong: string | null) => Promise<void>;

export function createThrottle({ redis, log }: Pick<Services, "redis" | "log">): Throttle {
  // While Redis is full the API must still answer and limit guesses, so this node counts them in memory.
  const localGuesses = new Map<string, number>();

  function localWaitMs(wrong: string | null): number {
    const now = performance.now();
    for (const [guess, until] of localGuesses) if (until <= now) localGuesses.delete(guess);
    if (localGuesses.size >= GUESSES.fromOne) return Math.min(...localGuesses.values()) - now;
    if (wrong !== null) localGuesses.set(wrong, now + GUESSES.perMs);
    return 0;
  }

  return async (request, reply, wrong) => {
    const waitMs = await countGuess(redis, clientOf(request), wrong).then(
      (shared) => Math.max(shared, localWaitMs(null)),
      (error: unknown) => {
        log.debug({ err: error }, "Redis cannot count guesses of the token, so this node does");
        return localWaitMs(wrong);
      },
    );
    if (waitMs === 0) return;
    const seconds = Math.ceil(waitMs / 1000);
    void reply.header("retry-after", seconds);
    throw new HttpError(
      429,
      `Too many wrong tokens have been tried, so no token is accepted for now. Try again in ${seconds} seconds.`,
    );
  };
}
