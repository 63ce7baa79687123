function chainLength(start: number): number {
  let length = 1;
  for (let n = start; n > 1; n = n % 2 === 0 ? n / 2 : 3 * n + 1) length++;
  return length;
}

export function longestChain(limit: number): number {
  let longest = 0;
  for (let start = 1; start <= limit; start++) longest = Math.max(longest, chainLength(start));
  return longest;
}
