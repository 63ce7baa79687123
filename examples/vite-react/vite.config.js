import react from "@vitejs/plugin-react";
import tickflame from "tickflame/vite";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [tickflame({ candidates: ".tickflame/candidates.txt" }), react()],
});
