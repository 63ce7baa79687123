const HANDLING_CENTS = 120;

export async function quoteShipping(carrierUrl, product) {
  const response = await fetch(`${carrierUrl}/rates?grams=${product.grams}`);
  const rate = await response.json();
  return { cents: rate.cents + HANDLING_CENTS, days: rate.days };
}
