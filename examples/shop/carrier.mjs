// Stands in for another company's service. The shop serves it too, so that the example needs nothing else.
import { Router } from "express";

let quotes = 0;

export const carrier = Router().get("/carrier/rates", (request, response) => {
  const answer = () => response.json({ cents: 290 + Math.ceil(Number(request.query.grams) / 4), days: 2 });
  if (++quotes % 200 === 150) setTimeout(answer, 600);
  else answer();
});
