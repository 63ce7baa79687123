// Sees the promise that an async function has returned settle.
//
// A second reaction on that promise would end V8's async stack traces there, so it gets none. The engine adopts it by
// calling its `then` in a microtask, and that one call goes through `adopt`, on the same turn.
import type { ReturnFollower, ReturningCall } from "../record/waiting-calls.ts";

const { isPromise, isProxy } = process.getBuiltinModule("node:util").types;
const { apply, getPrototypeOf, setPrototypeOf, getOwnPropertyDescriptor } = Reflect;
const { hasOwn } = Object;
const uncurry = <Result>(method: Function): ((self: unknown, ...rest: unknown[]) => Result) =>
  Function.prototype.call.bind(method);
const findGetter = uncurry(Reflect.get(Object.prototype, "__lookupGetter__"));

// The program may have replaced the global.
const PROMISE = getPrototypeOf((async () => {})()) as Promise<unknown>;
const OBJECT = Object.prototype;
const ARRAY = Array.prototype;
const nativeThen = PROMISE.then;
const then = uncurry<Promise<unknown>>(nativeThen);
const NativePromise: PromiseConstructor | undefined = getOwnPropertyDescriptor(PROMISE, "constructor")?.value;
const { species: SPECIES } = Symbol;
const nativeSpecies = NativePromise && findGetter(NativePromise, SPECIES);
const isNative = (method: unknown): boolean =>
  typeof method === "function" && /\[native code\]/.test(uncurry<string>(Function.prototype.toString)(method));
/** What was patched before this loaded may do anything. */
const wasUnpatched = isNative(nativeThen) && isNative(nativeSpecies) && NativePromise?.prototype === PROMISE;

type Settle = (value: unknown) => void;

/** None of the program's getters or traps runs in these two. A proxy can't be asked, so it may be a thenable. */
function mayBeThenable(value: object): boolean {
  for (let holder: object | null = value; holder !== null; holder = getPrototypeOf(holder)) {
    if (holder !== OBJECT && holder !== ARRAY && isProxy(holder)) return true;
    if (!hasOwn(holder, "then")) continue;
    const found = getOwnPropertyDescriptor(holder, "then")!;
    return !hasOwn(found, "value") || typeof found.value === "function";
  }
  return false;
}

/** Whether `then` would make a plain promise of it, and run none of the program's code. */
function derivesNatively(promise: object): boolean {
  return (
    getPrototypeOf(promise) === PROMISE &&
    findGetter(promise, "constructor") === undefined &&
    promise.constructor === NativePromise &&
    findGetter(NativePromise, SPECIES) === nativeSpecies
  );
}

function canFollow(value: object): value is Promise<unknown> {
  return (
    wasUnpatched &&
    isPromise(value) &&
    derivesNatively(value) &&
    findGetter(value, "then") === undefined &&
    value.then === nativeThen
  );
}

/** Rejects the promise that adopts it, for far less than a `throw`. */
// oxlint-disable-next-line no-thenable
const REJECTING = { __proto__: null, then: (_resolve: Settle, reject: Settle) => reject(undefined) };
const ignore = (): void => {};

function adopt(promise: Promise<unknown>, call: ReturningCall, resolve: Settle, reject: Settle): void {
  if (!derivesNatively(promise)) {
    call.loseTrack();
    call.x();
    return void then(promise, resolve, reject);
  }
  const passOn = (settle: Settle, value: unknown): unknown => {
    call.x();
    settle(value);
    return REJECTING;
  };
  const derived = then(
    promise,
    (value: unknown) => passOn(resolve, value),
    (error: unknown) => passOn(reject, error),
  );
  // A stack trace follows `derived` to `resolve`, and on to the callers. It always rejects, so that is never called.
  then(derived, resolve, ignore);
}

/** Is returned in a promise's place. Only the engine ever sees it. */
class StandIn {
  declare readonly promise: Promise<unknown>;
  declare readonly call: ReturningCall;

  constructor(promise: Promise<unknown>, call: ReturningCall) {
    this.promise = promise;
    this.call = call;
  }

  // oxlint-disable-next-line no-thenable
  then(resolve: Settle, reject: Settle): void {
    adopt(this.promise, this.call, resolve, reject);
  }
}
setPrototypeOf(StandIn.prototype, null);

/** A promise that has `INTERCEPTING` for its prototype, until its `then` is read. */
interface Interception {
  promise: Promise<unknown>;
  call: ReturningCall;
  /** Whether a microtask has passed, as one has before the engine calls `then`. */
  isDue: boolean;
}
let waiting: Interception | undefined;

function release(): void {
  const { promise, call } = waiting!;
  waiting = undefined;
  setPrototypeOf(promise, PROMISE);
  call.endAtReturn();
}

async function releaseIfUnread(interception: Interception): Promise<void> {
  await undefined;
  interception.isDue = true;
  if (waiting === interception) release();
}

function readThen(this: unknown): unknown {
  const interception = waiting;
  if (interception === undefined || interception.promise !== this) return nativeThen;
  const { promise, call } = interception;
  waiting = undefined;
  setPrototypeOf(promise, PROMISE);
  call.waitAtReturn();
  return function (this: unknown, ...given: [Settle, Settle]) {
    if (interception.isDue) return adopt(promise, call, given[0], given[1]);
    // The engine never read it, because the promise was the call's own. This is the program's call.
    call.x();
    return apply(nativeThen, this, given);
  };
}

// oxlint-disable-next-line no-thenable
const INTERCEPTING: object = Object.create(PROMISE, { then: { __proto__: null, get: readThen } as PropertyDescriptor });

export const asyncReturns: ReturnFollower = {
  replace(value, call) {
    if (canFollow(value)) return new StandIn(value, call);
    if (mayBeThenable(value)) call.loseTrack();
    return value;
  },

  intercept(value, call) {
    if (waiting) release();
    if (!canFollow(value)) {
      if (mayBeThenable(value)) call.loseTrack();
      return false;
    }
    const interception = { promise: value, call, isDue: false };
    void releaseIfUnread(interception);
    if (setPrototypeOf(value, INTERCEPTING)) waiting = interception;
    else call.loseTrack();
    return waiting !== undefined;
  },
};
