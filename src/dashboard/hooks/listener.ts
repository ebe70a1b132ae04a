import { useEffect } from "preact/hooks";

/** Listens on the window while the component is mounted. The first render's `listener` is kept. */
export function useListener(type: string, listener: (event: Event) => void): void {
  useEffect(() => {
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type]);
}
