/** Stacks of frame ids, each stored once. Stack 0 is empty, and a stack's number is higher than its parent's. */
export class StackTree {
  readonly parent = [-1];
  readonly frame = [-1];
  readonly depth = [0];
  /** An open hash table. A `Map` takes several times as long, and a run waits for this as it ends. */
  #slots: Int32Array;

  /** `expected` is how many stacks there may be, where that is known. */
  constructor(expected: number = 500) {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * expected + 2)));
  }

  get length(): number {
    return this.parent.length;
  }

  #slotOf(parent: number, frame: number): number {
    const mask = this.#slots.length - 1;
    let slot = (Math.imul(Math.imul(frame, 0x85ebca6b) ^ parent, 0x9e3779b1) >>> 7) & mask;
    for (let stack; (stack = this.#slots[slot]) !== 0; slot = (slot + 1) & mask) {
      if (this.parent[stack] === parent && this.frame[stack] === frame) break;
    }
    return slot;
  }

  /** The stack that has `frame` on top of `parent`, or 0 if there is none. */
  find(parent: number, frame: number): number {
    return this.#slots[this.#slotOf(parent, frame)];
  }

  /** The same, made if need be. */
  push(parent: number, frame: number): number {
    const slot = this.#slotOf(parent, frame);
    if (this.#slots[slot] !== 0) return this.#slots[slot];
    const made = (this.#slots[slot] = this.parent.push(parent) - 1);
    this.frame.push(frame);
    this.depth.push(this.depth[parent] + 1);
    if (2 * made > this.#slots.length) {
      this.#slots = new Int32Array(4 * this.#slots.length);
      for (let stack = 1; stack <= made; stack++)
        this.#slots[this.#slotOf(this.parent[stack], this.frame[stack])] = stack;
    }
    return made;
  }

  pushAll(parent: number, frames: number[]): number {
    let stack = parent;
    for (let at = 0; at < frames.length; at++) stack = this.push(stack, frames[at]);
    return stack;
  }

  /** The frames of a stack that are above one of its ancestors, outermost first. */
  framesOf(stack: number, ancestor: number = 0): number[] {
    const frames: number[] = [];
    for (let at = stack; at !== ancestor; at = this.parent[at]) frames.push(this.frame[at]);
    return frames.reverse();
  }

  /** The longest stack that both start with. */
  common(one: number, other: number): number {
    while (one !== other) {
      if (one > other) one = this.parent[one];
      else other = this.parent[other];
    }
    return one;
  }
}
