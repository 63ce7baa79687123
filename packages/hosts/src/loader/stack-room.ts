/** 32 kB of arguments. */
const ROOM = Array.from({ length: 4096 });
const { apply } = Reflect;

/**
 * Overflows now, as any call might, if the stack is nearly full. Further in, Node 20 would abort where V8 has no room to
 * compile one of our regular expressions.
 */
export function requireStackRoom(): void {
  apply(() => {}, undefined, ROOM);
}
