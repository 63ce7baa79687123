import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { link } from "../address.ts";
import { Icon } from "../controls.tsx";
import { useShortcuts } from "../shortcuts.ts";

const CONFIRMED_MS = 2000;

export function CopyLink(): JSX.Element {
  const [copies, setCopies] = useState(0);
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const timer = setTimeout(() => setCopies(0), CONFIRMED_MS);
    return () => clearTimeout(timer);
  }, [copies]);

  async function copy(): Promise<void> {
    const text = link();
    try {
      await navigator.clipboard.writeText(text);
      setCopies((count) => count + 1);
    } catch {
      // A page that is served over plain HTTP has no clipboard.
      const field = dialog.current!.querySelector("input")!;
      field.value = text;
      dialog.current!.showModal();
      field.select();
    }
  }
  useShortcuts({ c: copy });
  return (
    <>
      <button
        class="button copy"
        aria-live="polite"
        title="Copy a link to this view. Whoever has the same file can paste it into their page (C)"
        onClick={copy}
      >
        <Icon name="link" /> {copies > 0 ? "Copied" : "Copy link"}
      </button>
      <dialog ref={dialog} aria-label="The link">
        <p>The browser didn't let the page copy this. Esc closes it.</p>
        <input readOnly size={60} aria-label="The link to this view" />
      </dialog>
    </>
  );
}
