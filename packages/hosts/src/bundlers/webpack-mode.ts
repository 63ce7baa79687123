import type { WebpackOptionsNormalized } from "webpack";

/** The options may be without their defaults yet. */
export function isProductionWebpack({ mode = "production", optimization }: WebpackOptionsNormalized): boolean {
  if (mode === "production" || optimization.nodeEnv === "production" || optimization.minimize) return true;
  return mode === "none" && process.env.NODE_ENV === "production";
}
