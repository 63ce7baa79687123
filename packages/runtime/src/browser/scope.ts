// The globals of a page or a web worker that the runtime uses. The project is compiled without the DOM's types.

export interface WebWorker {
  postMessage(message: unknown): void;
  onmessage: (() => void) | null;
}

interface Scope {
  crossOriginIsolated?: boolean;
  document?: { createElement(tag: "a"): { href: string; download: string; click(): void } };
  location?: { origin: string; pathname: string };
  Worker: new (url: string, options: { name: string }) => WebWorker;
  addEventListener(type: string, listener: (event: { data: never }) => void): void;
  postMessage(...message: unknown[]): void;
}

export const scope = globalThis as unknown as Scope;
