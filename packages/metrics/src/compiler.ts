// A bundle copies a CommonJS module's thousands of exports for each file that imports it, so only this one does.
export { default as ts } from "typescript";
