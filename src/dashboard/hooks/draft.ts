import { useState } from "preact/hooks";

export interface Draft {
  text: string;
  /** The same until the box is emptied, so that the service can tell when a message is sent again. */
  key: string;
  set(this: void, text: string): void;
  /** Empties the box, unless more has been typed since this draft. */
  clear(this: void): void;
}

/** Typed text that survives a reload, navigation and signing out, until the tab is closed. */
export function useDraft(name: string): Draft {
  const [textItem, keyItem] = [`countersign-draft:${name}`, `countersign-draft-key:${name}`];
  const stored = (): string => sessionStorage.getItem(textItem) ?? "";
  const [text, setText] = useState(stored);

  function set(next: string): void {
    // `randomUUID` is missing where the page is served over plain HTTP.
    if (stored() === "")
      sessionStorage.setItem(keyItem, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    sessionStorage.setItem(textItem, next);
    setText(next);
  }
  function clear(): void {
    if (stored() === text) set("");
  }
  return { text, key: sessionStorage.getItem(keyItem) ?? "", set, clear };
}
