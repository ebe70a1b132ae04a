/**
 * Does `work`, and meanwhile shows people that it is running and for how long. The label is a phrase that follows
 * "Running:", such as "the install" or "service db, starting".
 */
export type Track = <T>(label: string, work: () => Promise<T>) => Promise<T>;

export const untracked: Track = (_label, work) => work();
