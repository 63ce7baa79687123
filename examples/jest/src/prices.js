export function priceOf(item) {
  throw new Error(`The price service can't be reached for ${item}`);
}
