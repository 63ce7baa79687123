/** The stack frames that led to `callee`, as text, the nearest first. */
export function callersOf(callee: (...args: never[]) => unknown, count: number): string[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: "" };
  // Reflect.set doesn't throw where Error is frozen. The default trace then serves as well.
  Reflect.set(Error, "prepareStackTrace", undefined);
  Reflect.set(Error, "stackTraceLimit", count);
  Error.captureStackTrace(holder, callee);
  // There is no trace where the program has made the limit an accessor.
  const frames = `${holder.stack}`.split("\n").slice(1, count + 1);
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return frames;
}

export function callerOf(callee: (...args: never[]) => unknown): string {
  return callersOf(callee, 1)[0] ?? "";
}
