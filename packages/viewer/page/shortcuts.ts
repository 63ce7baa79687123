import { useLayoutEffect } from "preact/hooks";

/** Binds single keys for the whole page. They rest while the reader types or has a dialog open. */
export function useShortcuts(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    function pressKey(event: KeyboardEvent): void {
      const key = event.key.toLowerCase();
      const busy = (event.target as Element).closest?.("input[type=search], dialog[open]");
      if (busy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, key)) return;
      event.preventDefault();
      actions[key]();
    }
    addEventListener("keydown", pressKey);
    return () => removeEventListener("keydown", pressKey);
  });
}
