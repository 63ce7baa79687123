export { type Instrumented, type InstrumentOptions, instrumentSource } from "./instrument-source.ts";
export { type NamedFunction, nameFunctions } from "./name-functions.ts";
export type { RuntimeLink, Selection, SelectionOptions } from "./options.ts";
export { SourceError } from "./parse/source-error.ts";
