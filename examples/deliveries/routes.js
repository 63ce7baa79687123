import { Heap } from "./heap.js";

/** Dijkstra's algorithm: the driving time from one crossing to every other. */
function drivingTimesFrom(city, start) {
  const best = new Float64Array(city.streets.length).fill(Infinity);
  const frontier = new Heap();
  best[start] = 0;
  frontier.push(start, 0);
  while (!frontier.isEmpty) {
    const { item: crossing, cost } = frontier.pop();
    if (cost > best[crossing]) continue;
    for (const { to, seconds } of city.streets[crossing]) {
      if (cost + seconds >= best[to]) continue;
      best[to] = cost + seconds;
      frontier.push(to, best[to]);
    }
  }
  return best;
}

function timesBetween(city, stops) {
  return stops.map((from) => {
    const times = drivingTimesFrom(city, from);
    return stops.map((to) => times[to]);
  });
}

function tourSeconds(tour, times) {
  return tour.reduce((sum, stop, index) => sum + times[stop][tour[(index + 1) % tour.length]], 0);
}

function nearestFirst(times) {
  const tour = [0];
  const left = new Set(times.keys());
  left.delete(0);
  while (left.size > 0) {
    const from = times[tour.at(-1)];
    const nearest = [...left].reduce((a, b) => (from[b] < from[a] ? b : a));
    left.delete(nearest);
    tour.push(nearest);
  }
  return tour;
}

/** One sweep of 2-opt: reverses each stretch of the tour whose reversal makes it shorter. */
function untangle(given, times) {
  let tour = given;
  for (let first = 1; first < tour.length - 1; first++) {
    for (let end = first + 2; end <= tour.length; end++) {
      const changed = [...tour.slice(0, first), ...tour.slice(first, end).reverse(), ...tour.slice(end)];
      if (tourSeconds(changed, times) < tourSeconds(tour, times)) tour = changed;
    }
  }
  return tour;
}

/** A round trip from the first stop through all the others. */
export function planRoute(city, stops) {
  const times = timesBetween(city, stops);
  let tour = nearestFirst(times);
  const greedySeconds = tourSeconds(tour, times);
  for (let before; tour !== before; tour = untangle(tour, times)) before = tour;
  return { stops: tour.map((index) => stops[index]), seconds: tourSeconds(tour, times), greedySeconds };
}
