/** Like `Promise.all`, but rejects only once both have settled, so that cleanup cannot race with either. */
export async function allFinished<A, B>(first: Promise<A>, second: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}
