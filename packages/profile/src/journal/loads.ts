// What the loader notes as files load, so that the samples in Node's loaders can be given to files.

/** `LoadsRecord`, as JSON in the journal. */
export const LOADS = 9;

export type LoadStep =
  /** `require` began to look for a file that it then found. */
  | "require"
  /** `require` has a file's text, or is about to read JSON or an addon. */
  | "compile"
  /** That file's top-level code has returned. */
  | "done"
  /** The ES module loader began to look for a file that it then found, or to read it. */
  | "import"
  /** It has a file's text, which it compiles later, or it has done looking. */
  | "read"
  | "found"
  /** No later step was kept. */
  | "full";

/** Files are named as in `SampledFrame`, and are empty if unknown. `size` is in characters. */
export type LoadMark = [timeUs: number, step: LoadStep, file: string, importer: string, size: number];

export interface LoadsRecord {
  marks: LoadMark[];
}
