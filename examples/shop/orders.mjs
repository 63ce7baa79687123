import { findOrder, findProduct } from "./database.mjs";

export async function loadOrder(id) {
  const order = await findOrder(id);
  if (!order) return undefined;
  const lines = [];
  for (const { productId, count } of order.lines) {
    const product = await findProduct(productId);
    lines.push({ name: product.name, count, cents: count * product.cents });
  }
  return { id, lines, cents: lines.reduce((sum, line) => sum + line.cents, 0) };
}
