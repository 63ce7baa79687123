import path from "node:path";
import { TickflameError } from "@tickflame/profile";
import type * as Common from "@ts-morph/common";

/** TypeScript and its lib files. Loading them takes longer than most runs, so it waits until a file needs them. */
export function loadCompiler(): typeof Common {
  return require("@ts-morph/common");
}

export function diagnosticError({ file, start = 0, messageText }: Common.ts.Diagnostic): Error {
  const message = loadCompiler().ts.flattenDiagnosticMessageText(messageText, " ");
  if (!file) return new TickflameError(message);
  const { line, character } = file.getLineAndCharacterOfPosition(start);
  return new TickflameError(`${path.relative(".", file.fileName)}:${line + 1}:${character + 1}: ${message}`);
}
