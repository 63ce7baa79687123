// A source is UTF-8, as it is for Node. A byte that isn't passes through the text as a lone surrogate, which no
// UTF-8 can produce, so that it is written back as it was.
import { isUtf8 } from "node:buffer";

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeSource(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString("latin1").replace(/[\x80-\xff][\x80-\xbf]{0,3}/g, (run) => {
    const sequence = Buffer.from(run, "latin1");
    const length = [4, 3, 2].find((count) => count <= run.length && isUtf8(sequence.subarray(0, count))) ?? 0;
    const strays = Array.from(sequence.subarray(length), (byte) => ESCAPE_BASE + byte);
    return sequence.toString("utf8", 0, length) + String.fromCharCode(...strays);
  });
}

export function encodeSource(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}
