import { runInNewContext } from "node:vm";
import fc from "fast-check";

/** `FUZZ_SEED=7 FUZZ_SCALE=50 npx vitest run test/fuzz` looks elsewhere, and for longer. */
const SCALE = Number(process.env.FUZZ_SCALE ?? 1);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
const HANG_MS = 60_000 * SCALE;

export function runs(count: number) {
  return { seed: SEED, numRuns: count * SCALE };
}

/** No test timeout can stop synchronous code, so `vm` ends a hang, and the error names its input. */
export function fuzz<Input>(inputs: fc.Arbitrary<Input>, count: number, check: (input: Input) => void) {
  let latest: Input | undefined;
  const property = fc.property(inputs, (input) => {
    latest = input;
    check(input);
  });
  try {
    runInNewContext("work()", { work: () => fc.assert(property, runs(count)) }, { timeout: HANG_MS });
  } catch (error) {
    if (!String(error).includes("Script execution timed out")) throw error;
    throw new Error(`It hangs on ${fc.stringify(latest).slice(0, 500)}`, { cause: error });
  }
}

/** Pieces of a syntax in any order, with a little noise. Random characters alone never get past a first check. */
export function soup(pieces: string[]) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 3, arbitrary: fc.constantFrom(" ", "\n", "\t", "\r\n", "\\", "\0", "\u2028", "\ud800") },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 3 }) },
  );
  return fc.array(piece, { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
}

/** The same, and at times with one stretch repeated, which is what makes patterns backtrack and stacks overflow. */
export function hostile(pieces: string[]) {
  const stretch = fc.array(fc.constantFrom(...pieces, " ", "\n"), { minLength: 1, maxLength: 3 });
  const pumped = fc.tuple(soup(pieces), stretch, soup(pieces)).map(([before, parts, after]) => {
    const unit = parts.join("");
    return before + unit.repeat(Math.ceil(6000 / unit.length)) + after;
  });
  return fc.oneof({ weight: 14, arbitrary: soup(pieces) }, { weight: 1, arbitrary: pumped });
}

export const word = fc.stringMatching(/^[a-z]{3,8}$/).map((letters) => `w${letters}`);

/** `sample` with some of its parts missing or of another type. */
export function mutated(sample: unknown): fc.Arbitrary<unknown> {
  const odd = fc.constantFrom(undefined, null, "", "__proto__", -1, 0.5, 1e308, true, [], {}, [null]);
  const alike = Array.isArray(sample)
    ? fc.tuple(...sample.map(mutated))
    : sample && typeof sample === "object"
      ? fc.record(Object.fromEntries(Object.entries(sample).map(([key, value]) => [key, mutated(value)])))
      : fc.constant(sample);
  return fc.oneof({ weight: 12, arbitrary: alike }, { weight: 1, arbitrary: odd });
}
