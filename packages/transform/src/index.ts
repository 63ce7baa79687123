export { type BabelTools, emitAst } from "./emit/babel.ts";
export { type Instrumented, type InstrumentOptions, instrumentSource } from "./instrument-source.ts";
export { readInputMap, type SourceMap } from "./parse/input-map.ts";
export { typeByExtension } from "./parse/module-kind.ts";
export { HeapError, SourceError } from "./parse/source-error.ts";
export { functionsAt } from "./plan/functions-at.ts";
export { nameFunctions } from "./plan/name-functions.ts";
export { isInstrumented, planFile, type SkippedFunction } from "./plan/plan.ts";
export { linkTo, transform, type TransformOptions, type TransformResult } from "./transform.ts";
