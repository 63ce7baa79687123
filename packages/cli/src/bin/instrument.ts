import { main } from "../main.ts";

void main(["instrument", ...process.argv.slice(2)]);
