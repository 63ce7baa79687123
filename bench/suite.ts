/** What `bench/suites/NAME.ts` gets. It exports `run(context)`, and prints Markdown tables. */
export interface SuiteContext {
  repo: string;
  /** The built `tickflame` command. */
  cli: string;
  /** An empty folder, deleted afterwards. */
  scratch: string;
  rounds: number;
}
