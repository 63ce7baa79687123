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
/** One that was patched before this loaded may do anything with its arguments. */
const isThenNative = /\[native code\]/.test(uncurry<string>(Function.prototype.toString)(nativeThen));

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

function canFollow(value: object): value is Promise<unknown> {
  return (
    isThenNative &&
    isPromise(value) &&
    getPrototypeOf(value) === PROMISE &&
    findGetter(value, "then") === undefined &&
    value.then === nativeThen
  );
}

// oxlint-disable-next-line no-thenable
const NEVER = { __proto__: null, then() {} };

function adopt(promise: Promise<unknown>, call: ReturningCall, resolve: Settle, reject: Settle): void {
  const passOn = (settle: Settle, value: unknown): unknown => {
    call.x();
    settle(value);
    return NEVER;
  };
  const derived = then(
    promise,
    (value: unknown) => passOn(resolve, value),
    (error: unknown) => passOn(reject, error),
  );
  // A stack trace follows `derived` to `resolve`, and on to the callers. It never settles, so that is never called.
  // Without a prototype, `then` looks up nothing that the program may have patched.
  if (isPromise(derived) && getPrototypeOf(derived) === PROMISE && !hasOwn(derived, "constructor")) {
    if (setPrototypeOf(derived, null)) then(derived, resolve);
  }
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
