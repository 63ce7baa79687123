/** The stack frame that called `callee`, as text. */
export function callerOf(callee: (...args: never[]) => unknown): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: "" };
  // Reflect.set doesn't throw where Error is frozen. The default trace then serves as well.
  Reflect.set(Error, "prepareStackTrace", undefined);
  Reflect.set(Error, "stackTraceLimit", 1);
  Error.captureStackTrace(holder, callee);
  const frame = holder.stack.split("\n")[1] ?? "";
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return frame;
}
