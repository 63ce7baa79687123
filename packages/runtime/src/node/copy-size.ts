// Estimates what the structured clone algorithm copies, without running any of the program's code.
import { types } from "node:util";
import type { CopySize } from "../record/copies.ts";

const getter = (owner: object, key: string): ((target: object) => never) => {
  const get = Object.getOwnPropertyDescriptor(owner, key)?.get as () => never;
  return (target) => Reflect.apply(get, target, []);
};
// This realm's accessors work on any realm's objects, and no subclass can override them.
const byteLengthOf: (buffer: object) => number = getter(ArrayBuffer.prototype, "byteLength");
const bufferOfArray: (view: object) => object = getter(Object.getPrototypeOf(Int8Array.prototype), "buffer");
const bufferOfDataView: (view: object) => object = getter(DataView.prototype, "buffer");
const sourceOf: (pattern: object) => string = getter(RegExp.prototype, "source");

/** What V8's serializer spends on an object's tags and lengths, and on those of any other value. */
const OBJECT_BYTES = 3;
const TAG_BYTES = 2;
const NOT_LATIN_1 = /[\u0100-\uffff]/;

function primitiveBytes(value: unknown): number {
  if (typeof value === "string") return TAG_BYTES + value.length * (NOT_LATIN_1.test(value) ? 2 : 1);
  if (typeof value === "bigint") return TAG_BYTES + 8 * Math.ceil(value.toString(16).length / 16);
  if (typeof value !== "number") return 1;
  // Small integers take a tag and seven bits a byte.
  return (value | 0) === value ? 1 + Math.max(Math.ceil((33 - Math.clz32(Math.abs(value))) / 7), 1) : 9;
}

/** Reads a data property, own or inherited. A getter or a proxy on the way makes the size partial. */
function peek(owner: object, key: string, size: CopySize): unknown {
  for (let link: object | null = owner; link; link = Object.getPrototypeOf(link)) {
    const found = types.isProxy(link) ? {} : Object.getOwnPropertyDescriptor(link, key);
    if (!found) continue;
    if (!("value" in found)) size.partial = true;
    return found.value;
  }
  return undefined;
}

/** The second argument of `postMessage` or `structuredClone`: a list, or options with one. */
function transferredBy(argument: unknown, size: CopySize): Set<unknown> {
  const transferred = new Set<unknown>();
  if (typeof argument !== "object" || argument === null) return transferred;
  const isList = !types.isProxy(argument) && (Array.isArray(argument) || types.isSet(argument));
  const list = isList ? argument : peek(argument, "transfer", size);
  if (types.isSet(list)) {
    Set.prototype.forEach.call(list, (item) => transferred.add(item));
  } else if (!types.isProxy(list) && Array.isArray(list)) {
    for (const key of Object.keys(list)) transferred.add(peek(list, key, size));
  } else if (list !== undefined && list !== null) {
    size.partial = true;
  }
  return transferred;
}

export function measureCopy(message: unknown, transfer: unknown): CopySize {
  const size: CopySize = { objects: 0, bytes: 0, transferredBytes: 0, partial: false };
  const seen = transferredBy(transfer, size);
  for (const item of seen) if (types.isArrayBuffer(item)) size.transferredBytes += byteLengthOf(item);
  const pending: object[] = [];

  function add(value: unknown): void {
    if (typeof value !== "object" || value === null) {
      size.bytes += primitiveBytes(value);
    } else if (!seen.has(value)) {
      seen.add(value);
      pending.push(value);
    }
  }

  function addMembers(object: object): void {
    const isArray = Array.isArray(object);
    for (const key of Object.keys(object)) {
      if (!isArray) size.bytes += primitiveBytes(key);
      add(peek(object, key, size));
    }
  }

  function addContents(object: object): void {
    if (types.isProxy(object)) {
      size.partial = true;
    } else if (types.isArrayBuffer(object)) {
      size.bytes += byteLengthOf(object);
    } else if (ArrayBuffer.isView(object)) {
      // A view and its buffer are one object to the user, and all of the buffer is copied.
      const buffer = types.isDataView(object) ? bufferOfDataView(object) : bufferOfArray(object);
      if (!seen.has(buffer) && !types.isSharedArrayBuffer(buffer)) size.bytes += byteLengthOf(buffer);
      seen.add(buffer);
    } else if (types.isMap(object)) {
      Map.prototype.forEach.call(object, (value, key) => [add(key), add(value)]);
    } else if (types.isSet(object)) {
      Set.prototype.forEach.call(object, add);
    } else if (types.isRegExp(object)) {
      add(sourceOf(object));
    } else if (types.isStringObject(object)) {
      add(String.prototype.valueOf.call(object));
    } else if (types.isDate(object) || types.isBoxedPrimitive(object)) {
      size.bytes += 8;
    } else if (types.isNativeError(object)) {
      // Its stack is copied too, but reading that can run `Error.prepareStackTrace`.
      size.partial = true;
      add(peek(object, "message", size));
      if (Object.hasOwn(object, "cause")) add(peek(object, "cause", size));
    } else {
      addMembers(object);
    }
  }

  add(message);
  for (let object = pending.pop(); object; object = pending.pop()) {
    if (types.isSharedArrayBuffer(object)) continue;
    size.objects++;
    size.bytes += OBJECT_BYTES;
    addContents(object);
  }
  return size;
}
