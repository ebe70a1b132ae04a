/** Whether the promise settles within `ms`. A timeout does not cancel it. */
export async function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<false>((resolve) => (timer = setTimeout(resolve, ms, false)));
  try {
    return (await Promise.race([Promise.allSettled([promise]), late])) !== false;
  } finally {
    clearTimeout(timer);
  }
}
