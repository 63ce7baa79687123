/** What `bench/suites/NAME.ts` gets. It exports `run(context)`, and prints Markdown tables. */
export interface SuiteContext {
  repo: string;
  /** The built `tickflame` command. */
  cli: string;
  /** The command of another release, to compare with. */
  against: string | undefined;
  /** An empty folder, deleted afterwards. */
  scratch: string;
  rounds: number;
}
