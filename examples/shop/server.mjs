// A shop that is quick for most requests, and slow for some. Why?
import express from "express";
import { carrier } from "./carrier.mjs";
import { findProduct, listSales } from "./database.mjs";
import { loadOrder } from "./orders.mjs";
import { summarizeSales } from "./reports.mjs";
import { quoteShipping } from "./shipping.mjs";

const app = express();

app.get("/products/:id", async (request, response) => {
  const product = await findProduct(Number(request.params.id));
  if (product) response.json(product);
  else response.sendStatus(404);
});

app.get("/orders/:id", async (request, response) => {
  const order = await loadOrder(Number(request.params.id));
  if (order) response.json(order);
  else response.sendStatus(404);
});

app.get("/products/:id/shipping", async (request, response) => {
  const product = await findProduct(Number(request.params.id));
  if (product) response.json(await quoteShipping(carrierUrl(), product));
  else response.sendStatus(404);
});

app.get("/reports/sales", async (request, response) => {
  const sales = await listSales();
  response.json(summarizeSales(sales));
});

app.use(carrier);

const server = app.listen(Number(process.env.PORT ?? 0), "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`The shop is open at http://127.0.0.1:${server.address().port}`);
});

function carrierUrl() {
  return `http://127.0.0.1:${server.address().port}/carrier`;
}
