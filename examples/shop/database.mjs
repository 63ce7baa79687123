// Stands in for a database: the rows are in memory, and each query takes a round trip.
import { setTimeout as sleep } from "node:timers/promises";

const ROUND_TRIP_MS = 3;

const rows = (length, make) => Array.from({ length }, (_, id) => make(id));
const products = rows(100, (id) => ({ id, name: `Tea no. ${id}`, cents: 400 + 15 * id, grams: 50 + 10 * (id % 20) }));
const orders = rows(50, (id) => ({ id, lines: rows(20, (line) => ({ productId: (id + 7 * line) % 100, count: 2 })) }));
const sales = rows(6000, (id) => ({ email: `customer${id % 4500}@example.com`, cents: products[id % 100].cents }));

async function query(read) {
  await sleep(ROUND_TRIP_MS);
  return read();
}

export const findProduct = (id) => query(() => products[id]);
export const findProducts = (ids) => query(() => ids.map((id) => products[id]));
export const findOrder = (id) => query(() => orders[id]);
export const listSales = () => query(() => sales);
