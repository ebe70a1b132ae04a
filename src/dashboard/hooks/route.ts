import { useEffect, useState } from "preact/hooks";

export interface HashRoute {
  /** The parts of the path after `#/`. */
  path: string[];
  query: URLSearchParams;
}

export function useRoute(): HashRoute {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [, path = "", query = ""] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

/** Such as `?q=tax`, with the empty values left out. */
export function queryOf(values: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams(
    Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : [])),
  ).toString();
  return query && `?${query}`;
}

export function dispatchLink(id: string, tab?: string): string {
  return `#/dispatches/${id}${tab ? `/${tab}` : ""}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Countersign`;
  }, [title]);
}
