const CHUNK_BYTES = 1 << 18;
/** More than any number takes. */
const NUMBER_BYTES = 32;
/** Of UTF-8, for one of UTF-16. */
const MOST_BYTES_PER_UNIT = 3;
const ZERO = 48;
const POINT = 46;

/** Writes text that repeats from bytes that were encoded once, which is several times faster than joining strings. */
export class ByteWriter {
  readonly #write: (chunk: Uint8Array) => void;
  readonly #encoder = new TextEncoder();
  #chunk = new Uint8Array(CHUNK_BYTES);
  #length = 0;

  /** A chunk is overwritten once `write` returns, so that a long text leaves no garbage. */
  constructor(write: (chunk: Uint8Array) => void) {
    this.#write = write;
  }

  encode(text: string): Uint8Array {
    return this.#encoder.encode(text);
  }

  text(text: string): void {
    this.#makeRoom(MOST_BYTES_PER_UNIT * text.length);
    this.#length += this.#encoder.encodeInto(text, this.#chunk.subarray(this.#length)).written;
  }

  /** For that many bytes, and one number. */
  #makeRoom(length: number): void {
    if (this.#length + length + NUMBER_BYTES <= this.#chunk.length) return;
    this.flush();
    if (length + NUMBER_BYTES > this.#chunk.length) this.#chunk = new Uint8Array(length + NUMBER_BYTES);
  }

  bytes(bytes: Uint8Array): void {
    this.#makeRoom(bytes.length);
    this.#chunk.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  /** `before`, and then a whole number from 0 to 2^53. */
  integer(before: Uint8Array, value: number): void {
    this.bytes(before);
    if (!(value >= 0 && value < 2 ** 31)) return this.text(String(value));
    const chunk = this.#chunk;
    let at = this.#length + 1;
    for (let rest = value | 0; rest >= 10; rest = (rest / 10) | 0) at++;
    this.#length = at;
    let rest = value | 0;
    do chunk[--at] = ZERO + (rest % 10);
    while ((rest = (rest / 10) | 0) > 0);
  }

  /** `before`, and then a whole number of thousandths as a decimal. */
  thousandths(before: Uint8Array, value: number): void {
    const whole = Math.floor(value / 1000);
    this.integer(before, whole);
    let rest = (value - 1000 * whole) | 0;
    if (rest > 0) this.#chunk[this.#length++] = POINT;
    for (; rest > 0; rest = (rest % 100) * 10) this.#chunk[this.#length++] = ZERO + ((rest / 100) | 0);
  }

  flush(): void {
    this.#write(this.#chunk.subarray(0, this.#length));
    this.#length = 0;
  }
}
