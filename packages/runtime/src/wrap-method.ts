export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** Replaces a method, and keeps its name, length, members and enumerability. */
export function wrapMethod(owner: object, key: string, wrap: (original: Method) => Method): void {
  const original: unknown = Reflect.get(owner, key);
  if (typeof original !== "function") return;
  // An inherited method is looked up at each call: tracing libraries replace every emitter's `emit` later.
  function inherited(this: unknown, ...args: unknown[]): unknown {
    return Reflect.apply(Object.getPrototypeOf(owner)[key], this, args);
  }
  const value = Object.assign(wrap(Object.hasOwn(owner, key) ? (original as Method) : inherited), original);
  Object.setPrototypeOf(value, Object.getPrototypeOf(original));
  Object.defineProperties(value, { name: { value: original.name }, length: { value: original.length } });
  // A new key is hidden on an object, but on a prototype it must not hide the inherited one from `for`-`in`.
  let holder = owner;
  while (!Object.hasOwn(holder, key) && Object.hasOwn(owner, "constructor")) holder = Object.getPrototypeOf(holder);
  const enumerable = Object.getOwnPropertyDescriptor(holder, key)?.enumerable ?? false;
  Reflect.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}
