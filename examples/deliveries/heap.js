/** A binary heap that gives back the item with the least cost first. */
export class Heap {
  #entries = [];

  get isEmpty() {
    return this.#entries.length === 0;
  }

  push(item, cost) {
    const entries = this.#entries;
    let index = entries.push({ item, cost }) - 1;
    while (index > 0 && this.#isCheaper(index, (index - 1) >> 1)) index = this.#swap(index, (index - 1) >> 1);
  }

  pop() {
    const entries = this.#entries;
    this.#swap(0, entries.length - 1);
    const cheapest = entries.pop();
    for (let index = 0; 2 * index + 1 < entries.length;) {
      let child = 2 * index + 1;
      if (child + 1 < entries.length && this.#isCheaper(child + 1, child)) child++;
      if (!this.#isCheaper(child, index)) break;
      index = this.#swap(index, child);
    }
    return cheapest;
  }

  #isCheaper(a, b) {
    return this.#entries[a].cost < this.#entries[b].cost;
  }

  #swap(from, to) {
    const moved = this.#entries[from];
    this.#entries[from] = this.#entries[to];
    this.#entries[to] = moved;
    return to;
  }
}
