/** A seeded generator of numbers in [0, 1), so that every run does the same work. */
export function randomSource(seed) {
  let state = seed;
  return function random() {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** A grid of crossings. Every eighth street is a fast avenue, and a river with three bridges runs down the middle. */
export function buildCity(size, random) {
  const streets = Array.from({ length: size * size }, () => []);
  const bridges = [8, size >> 1, size - 8];

  function connect(from, to, isAvenue) {
    const seconds = isAvenue ? 12 : 20 + Math.floor(random() * 25);
    streets[from].push({ to, seconds });
    streets[to].push({ to: from, seconds });
  }

  for (let row = 0; row < size; row++) {
    for (let column = 0; column < size; column++) {
      const crossing = row * size + column;
      const meetsRiver = column === size >> 1 && !bridges.includes(row);
      if (column + 1 < size && !meetsRiver) connect(crossing, crossing + 1, row % 8 === 0);
      if (row + 1 < size) connect(crossing, crossing + size, column % 8 === 0);
    }
  }
  return { size, streets };
}
