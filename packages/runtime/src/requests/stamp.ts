class Stamped {
  constructor(target: object) {
    return target;
  }
}

export interface Stamp<Value> {
  get(target: unknown): Value | undefined;
  set(target: object, value: Value): void;
}

/** Like a WeakMap, but a private field costs the collector far less. The program can see neither. */
export function makeStamp<Value>(): Stamp<Value> {
  return class Holder extends Stamped {
    #value: Value | undefined;

    static get(target: unknown): Value | undefined {
      return typeof target === "object" && target !== null && #value in target ? target.#value : undefined;
    }

    static set(target: object, value: Value): void {
      (#value in target ? target : new Holder(target)).#value = value;
    }
  };
}
