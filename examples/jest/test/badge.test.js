/** @jest-environment jsdom */
import { renderBadge } from "../src/badge.js";
import { Cart } from "../src/cart.js";

test("shows how many items there are", () => {
  const cart = new Cart();
  cart.add("tea");
  expect(renderBadge(cart).textContent).toBe("1 in the cart");
});
