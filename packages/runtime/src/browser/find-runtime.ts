import { type BrowserRuntime, createRuntime, type Outlet } from "./runtime.ts";

/** The thread's one runtime, however many bundles hold a copy. It is also there to be called from the console. */
export function findRuntime(outlet?: Outlet): BrowserRuntime {
  const holder = globalThis as { __tickflame__?: BrowserRuntime };
  if (holder.__tickflame__) return holder.__tickflame__;
  const value = createRuntime(outlet);
  Reflect.defineProperty(holder, "__tickflame__", { value, configurable: true });
  return value;
}
