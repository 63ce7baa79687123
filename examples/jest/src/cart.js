import { priceOf } from "./prices.js";

function larger(a, b) {
  return a > b ? a : b;
}

/** The most that can be spent on these prices without passing the budget. */
export function bestSpend(prices, budget) {
  const best = new Uint32Array(budget + 1);
  for (const price of prices) {
    for (let left = budget; left >= price; left--) best[left] = larger(best[left], best[left - price] + price);
  }
  return best[budget];
}

export class Cart {
  items = [];

  add(item) {
    this.items.push(item);
  }

  spendVoucher(value) {
    return bestSpend(this.items.map(priceOf), value);
  }

  async expireAfter(ms) {
    await new Promise((resolve) => setTimeout(resolve, ms));
    this.items = [];
  }
}
