/** Undoes a start-up in reverse order, even one that failed halfway. */
export class Closers {
  private readonly steps: (() => unknown)[] = [];

  add(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Runs every step, even after one has failed. */
  async close(): Promise<void> {
    const step = this.steps.pop();
    if (!step) return;
    try {
      await step();
    } finally {
      await this.close();
    }
  }
}
