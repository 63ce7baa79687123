function countCustomers(sales) {
  const seen = [];
  for (const { email } of sales) {
    if (!seen.includes(email)) seen.push(email);
  }
  return seen.length;
}

export function summarizeSales(sales) {
  const cents = sales.reduce((sum, sale) => sum + sale.cents, 0);
  return { sales: sales.length, customers: countCustomers(sales), cents };
}
