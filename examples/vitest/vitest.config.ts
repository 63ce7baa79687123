import tickflame from "tickflame/vite";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [tickflame({ candidates: ".tickflame/candidates.txt" })],
});
