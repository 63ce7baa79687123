// Reads `await db.query(id).then(parse).then(` backwards. It is no parser: a bracket in a string makes it find nothing.

export interface PromiseChain {
  /** The name of the call whose promise it starts from: `query`. */
  head: string;
  /** Another callback comes before this one. */
  hasEarlier: boolean;
  /** The function that it is in lasts until it has settled. */
  isAwaited: boolean;
}

const MOST_CHARACTERS = 20_000;
const LINKS = new Set(["then", "catch", "finally"]);

/** `dot` is where `.then` starts. Undefined unless a call comes before that. */
export function readChain(text: string, dot: number): PromiseChain | undefined {
  const least = Math.max(0, dot - MOST_CHARACTERS);
  let at = dot;
  function take(character: RegExp): string {
    const end = at;
    while (at > least && character.test(text[at - 1])) at--;
    return text.slice(at, end);
  }
  function takeArguments(): boolean {
    take(/\s/);
    if (text[at - 1] !== ")") return false;
    let depth = 0;
    do depth += Number(text[--at] === ")") - Number(text[at] === "(");
    while (depth > 0 && at > least);
    return true;
  }

  const parts: { name: string; isCall: boolean }[] = [];
  do parts.push({ isCall: takeArguments(), name: take(/[\w$#]/) });
  while (take(/[\s.?]/).includes("."));
  const first = parts.findIndex(({ name }) => !LINKS.has(name));
  const isAwaited = /^(?:await|return)$/.test(take(/\w/));
  return parts[first]?.isCall ? { head: parts[first].name, hasEarlier: first > 0, isAwaited } : undefined;
}
