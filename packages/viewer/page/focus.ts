// Keeps the keyboard's focus where the reader is looking.

export type Pane = "Charts" | "Tables" | "Source";

const BODY = '[tabindex="0"]:not(button)';

function focusIn(pane: Element | null | undefined): void {
  (pane?.querySelector<HTMLElement>(BODY) ?? pane?.querySelector<HTMLElement>('button:not([tabindex="-1"])'))?.focus();
}

let wanted: Pane | undefined;

export function focusPane(pane: Pane): void {
  focusIn(document.querySelector(`section[aria-label=${pane}]`));
}

/** For a pane that is about to be drawn anew. */
export function focusAfterDrawing(pane: Pane): void {
  wanted = pane;
}

export function settleFocus(): void {
  if (wanted) focusPane(wanted);
  wanted = undefined;
}

/** When what has the focus is taken out of the page, its pane gets it. */
export function guardFocus(container: Element): void {
  let last: { element: Element; pane: Element | null } | undefined;
  container.addEventListener("focusin", ({ target }) => {
    last = { element: target as Element, pane: (target as Element).closest("section") };
  });
  new MutationObserver(() => {
    if (last?.element.isConnected === false && document.activeElement === document.body) focusIn(last.pane);
  }).observe(container, { childList: true, subtree: true });
}
