/** Whether the promise is fulfilled or rejected in that time. It goes on either way. */
export async function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<false>((resolve) => (timer = setTimeout(resolve, ms, false)));
  try {
    return (await Promise.race([Promise.allSettled([promise]), late])) !== false;
  } finally {
    clearTimeout(timer);
  }
}
