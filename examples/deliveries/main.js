// Plans a day's deliveries for four vans. Is it the road search or the ordering of the stops that takes the time?
import { buildCity, randomSource } from "./city.js";
import { planRoute } from "./routes.js";

const VANS = 4;
const PARCELS = 200;

/** Gives each van the addresses in one slice of the compass, as seen from the depot. */
function assignToVans(city, depot, addresses) {
  const row = (crossing) => Math.floor(crossing / city.size);
  const bearing = (crossing) => Math.atan2(row(crossing) - row(depot), (crossing % city.size) - (depot % city.size));
  const sorted = addresses.toSorted((a, b) => bearing(a) - bearing(b));
  const perVan = Math.ceil(sorted.length / VANS);
  return Array.from({ length: VANS }, (_, van) => sorted.slice(van * perVan, (van + 1) * perVan));
}

function planDay() {
  const random = randomSource(2024);
  const city = buildCity(80, random);
  const depot = 40 * city.size + 32;
  const addresses = Array.from({ length: PARCELS }, () => Math.floor(random() * city.streets.length));
  return assignToVans(city, depot, addresses).map((stops) => planRoute(city, [depot, ...stops]));
}

const minutes = (seconds) => Math.round(seconds / 60);
for (const [van, { stops, seconds, greedySeconds }] of planDay().entries()) {
  const saved = minutes(greedySeconds - seconds);
  console.log(`Van ${van + 1}: ${stops.length - 1} parcels in ${minutes(seconds)} min, ${saved} saved by untangling`);
}
