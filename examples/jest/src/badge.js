export function renderBadge(cart) {
  const badge = document.createElement("span");
  badge.textContent = `${cart.items.length} in the cart`;
  return badge;
}
