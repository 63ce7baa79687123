import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import type ts from "typescript";

/** Loading TypeScript takes longer than most runs, so it waits until a file needs it. */
export function loadCompiler(): typeof ts {
  return require("typescript");
}

export function diagnosticError({ file, start = 0, messageText }: ts.Diagnostic): Error {
  const message = loadCompiler().flattenDiagnosticMessageText(messageText, " ");
  if (!file) return new TickflameError(message);
  const { line, character } = file.getLineAndCharacterOfPosition(start);
  return new TickflameError(`${path.relative(".", file.fileName)}:${line + 1}:${character + 1}: ${message}`);
}
