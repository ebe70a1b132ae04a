/** Like `Promise.all`, but a failure waits for the other, which may be writing to a directory that is about to be removed. */
export async function allFinished<A, B>(first: Promise<A>, second: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([first, second]);
  return [await first, await second];
}
