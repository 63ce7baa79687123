import { Cart } from "../src/cart.js";

jest.mock("../src/prices.js", () => ({ priceOf: (item) => item.length * 10_000 }));

test("spends as much of a voucher as it can", () => {
  const cart = new Cart();
  for (const item of ["tea", "bread", "cheese"]) cart.add(item);
  expect(cart.spendVoucher(100_000)).toBe(90_000);
});
