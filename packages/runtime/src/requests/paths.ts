// What is kept of a URL, and which paths are guessed to be one route.

const LONGEST_PATH = 300;
/** A number, a date, a UUID, a hash, an address, or a long word with several digits. */
const ID =
  /^(?:[\d.,_-]*\d[\d.,_-]*|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=.*\d)[\da-f]{8,}|[^@]+(?:@|%40).+\..+|(?=(?:\D*\d){3})[\w~-]{8,}|(?=.*\d)[\w~-]{20,})$/i;

export const ID_SEGMENT = ":id";

/** Without a query, a fragment, parameters after `;`, or the host and credentials that a proxy is sent. */
export function pathOfTarget(target: string): string {
  if (target.length <= LONGEST_PATH && /^[/*][^?#;]*$/.test(target)) return target;
  const path = target.replace(/[?#][^]*/, "").replace(/^[a-z][\w+.-]*:\/\/[^/]*|^[^/*][^/]*|;[^/]*/gi, "");
  return path.length > LONGEST_PATH ? `${path.slice(0, LONGEST_PATH)}…` : path || "/";
}

export function withoutIds(path: string): string {
  if (!/[\d@]/.test(path)) return path;
  return path.replace(/[^/]+/g, (segment) => (ID.test(segment) ? ID_SEGMENT : segment));
}

/** `origin` is a scheme, a host and a port. A request through a proxy has the whole URL as its target. */
export function urlOf(origin: string, target: string): string {
  const absolute = /^[a-z][\w+.-]*:\/\/[^/?#]*/i.exec(target)?.[0] ?? origin;
  return (
    absolute
      .replace(/\/\/.*@/, "//")
      .replace(/\/$/, "")
      .slice(0, LONGEST_PATH) + pathOfTarget(target)
  );
}
