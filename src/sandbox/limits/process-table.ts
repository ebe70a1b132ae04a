import { existsSync, readdirSync, readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { hasCode } from "../../common/errors.js";

const READS_AT_ONCE = 25;
const PAGE_BYTES = 4096;
/** The process has exited, or belongs to another user. */
const GONE = ["ENOENT", "ESRCH", "EACCES", "EPERM"];

export interface ProcessEntry {
  pid: number;
  parent: number;
  session: number;
  threads: number;
  /** Shared pages count in full. */
  residentBytes: number;
}

/** The machine's process list. Empty where there is no /proc. */
export class ProcessTable {
  private readonly children = new Map<number, ProcessEntry[]>();
  private readonly sessions = new Map<number, ProcessEntry[]>();

  constructor(entries: Iterable<ProcessEntry> = listProcesses()) {
    for (const entry of entries) {
      add(this.children, entry.parent, entry);
      add(this.sessions, entry.session, entry);
    }
  }

  /** Reads in slices, so that a long process list does not delay webhooks. */
  static async read(): Promise<ProcessTable> {
    const entries: ProcessEntry[] = [];
    for (const entry of listProcesses()) if (entries.push(entry) % READS_AT_ONCE === 0) await setImmediate();
    return new ProcessTable(entries);
  }

  /** The session that `leader` leads, and all that descends from it. */
  treeOf(leader: number): ProcessEntry[] {
    return this.withDescendants(this.sessions.get(leader) ?? []);
  }

  descendantsOf(pid: number): ProcessEntry[] {
    return this.withDescendants(this.children.get(pid) ?? []);
  }

  private withDescendants(roots: ProcessEntry[]): ProcessEntry[] {
    const found = new Set(roots);
    for (const { pid } of found) for (const child of this.children.get(pid) ?? []) found.add(child);
    return [...found];
  }
}

function* listProcesses(): Generator<ProcessEntry> {
  const names = existsSync("/proc/self/stat") ? readdirSync("/proc") : [];
  for (const name of names.filter((one) => /^\d+$/.test(one))) {
    const stat = unlessGone(() => readFileSync(`/proc/${name}/stat`, "latin1"));
    if (!stat) continue;
    // The fields are counted from the end of the program's name, which can hold anything.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const [parent = 0, session = 0, threads = 0, pages = 0] = [1, 3, 17, 21].map((index) =>
      Number(fields[index]),
    );
    yield { pid: Number(name), parent, session, threads, residentBytes: pages * PAGE_BYTES };
  }
}

/** The process's proportional share of memory and swap (PSS). Slower to read than `residentBytes`. */
export function proportionalBytes({ pid, residentBytes }: ProcessEntry): number {
  const text = unlessGone(() => readFileSync(`/proc/${pid}/smaps_rollup`, "latin1"));
  // A process can make itself unreadable, which must not lower its count.
  if (text === undefined) return existsSync(`/proc/${pid}`) ? residentBytes : 0;
  return [...text.matchAll(/^(?:Swap)?Pss: +(\d+) kB/gm)].reduce((sum, [, kb]) => sum + Number(kb) * 1024, 0);
}

export function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (hasCode(error, ...GONE)) return undefined;
    throw error;
  }
}

function add(groups: Map<number, ProcessEntry[]>, key: number, entry: ProcessEntry): void {
  const group = groups.get(key);
  if (group) group.push(entry);
  else groups.set(key, [entry]);
}
