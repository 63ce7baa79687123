const { defineProperty, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;

/**
 * Hides a `toJSON` that the program has given to all objects or arrays, which would spoil every `JSON.stringify` in
 * `work`, Node's own too. No code of the program may run meanwhile.
 *
 * @param array Any array of the program's realm.
 */
export function withoutToJson<T>(array: unknown[], work: () => T): T {
  const arrays = getPrototypeOf(array)!;
  const objects = getPrototypeOf(arrays)!;
  if (!("toJSON" in arrays)) return work();
  const hidden = [arrays, objects].map((owner) => ({ owner, given: getOwnPropertyDescriptor(owner, "toJSON") }));
  for (const { owner, given } of hidden) if (given) defineProperty(owner, "toJSON", { value: undefined });
  try {
    return work();
  } finally {
    for (const { owner, given } of hidden) if (given) defineProperty(owner, "toJSON", given);
  }
}
