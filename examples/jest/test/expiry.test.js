beforeEach(() => {
  jest.resetModules();
  jest.useFakeTimers();
});

test.each([1000, 3_600_000])("empties the cart after %i ms", async (ms) => {
  const { Cart } = require("../src/cart.js");
  const cart = new Cart();
  cart.add("tea");
  const expiry = cart.expireAfter(ms);
  jest.advanceTimersByTime(ms);
  await expiry;
  expect(cart.items).toEqual([]);
});
