import { countPrimes } from "./primes.js";

const STEP = 100_000;

function printBand(from) {
  console.log(`${from} to ${from + STEP}: ${countPrimes(from, from + STEP)} primes`);
}

for (let band = 0; band < 4; band++) printBand(band * STEP);
