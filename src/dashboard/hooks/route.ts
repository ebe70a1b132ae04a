import { useEffect, useState } from "preact/hooks";
import { useListener } from "./listener.js";

export interface HashRoute {
  /** The parts of the path after `#/`. */
  path: string[];
  query: URLSearchParams;
}

export function useRoute(): HashRoute {
  const [hash, setHash] = useState(location.hash);
  useListener("hashchange", () => setHash(location.hash));
  // The hash may have changed before the listener was added.
  useEffect(() => setHash(location.hash), []);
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

/** `audit` counts from 1. */
export function diffLink(id: string, audit: number): string {
  return `${dispatchLink(id, "diff")}?audit=${audit}`;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Countersign`;
  }, [title]);
}
