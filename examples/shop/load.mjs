// Six customers make 841 requests between them, always the same ones.
const CUSTOMERS = 6;

if (!/^\d+$/.test(process.env.PORT ?? "")) {
  console.error("Set PORT to the shop's port, as in: PORT=3000 node load.mjs");
  process.exit(2);
}

const paths = [];
for (let visit = 0; visit < 400; visit++) {
  paths.push(`/products/${visit % 100}`, `/products/${visit % 100}/shipping`);
  if (visit % 10 === 0) paths.push(`/orders/${visit / 10}`);
  if (visit === 80) paths.push("/reports/sales");
}

async function browse(queue) {
  for (const path of queue) {
    const response = await fetch(`http://127.0.0.1:${process.env.PORT}${path}`);
    if (!response.ok) throw new Error(`${path} was answered with ${response.status}`);
    await response.arrayBuffer();
  }
}

const queue = paths.values();
await Promise.all(Array.from({ length: CUSTOMERS }, () => browse(queue)));
console.log(`Made ${paths.length} requests`);
