/** The tests that depend on a function's source text, which instrumenting changes. docs/contributing.md lists them. */
const SOURCE_TEXT_TESTS: RegExp[] = [/\/addition\/S11\.6\.1_A3\.2_T1\.2\.js /];

export function readsSourceText(test: string): boolean {
  return SOURCE_TEXT_TESTS.some((pattern) => pattern.test(test.replaceAll("\\", "/")));
}

/** This one aborts the process on Node 20 and 26 with no instrumentation, so it can't be run beside the others. */
export function abortsEngine(file: string): boolean {
  return file.endsWith("import-fulfilled-member-of-errored-cycle.js");
}
