// Where async_hooks tracks promises, Node writes an id on an older one when it is first waited for, and ends the process
// if the program has frozen it. A setter on its prototype takes that write.
const { defineProperty, getPrototypeOf, isExtensible } = Reflect;
const { hasOwn } = Object;

function findIdKey(): symbol | undefined {
  const { AsyncResource } = process.getBuiltinModule("node:async_hooks");
  return Object.getOwnPropertySymbols(new AsyncResource("tickflame")).find(
    ({ description }) => description === "async_id_symbol",
  );
}

/** Call it before async_hooks is enabled, so that this hook comes before Node's. */
export function shieldFrozenPromises(): void {
  const key = findIdKey();
  if (key === undefined) return;
  function set(this: object, value: unknown): void {
    defineProperty(this, key!, { value, writable: true, enumerable: true, configurable: true });
  }
  process.getBuiltinModule("node:v8").promiseHooks.onInit((_promise: object, parent: object | undefined) => {
    if (parent === undefined || isExtensible(parent) || hasOwn(parent, key)) return;
    // Not sooner, because it slows every promise.
    const prototype = getPrototypeOf(parent);
    if (prototype && !hasOwn(prototype, key)) defineProperty(prototype, key, { set, configurable: true });
  });
}
