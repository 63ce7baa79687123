export function loadWords(): string[] {
  throw new Error("The dictionary is not installed");
}
