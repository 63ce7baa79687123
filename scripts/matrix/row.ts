// What a file in rows/ exports by default: one Row, or a list of them.
import type { Project } from "./project.ts";

export interface Release {
  /** As `npm install` takes them. The table shows the version of each that was installed. */
  packages: string[];
  /** The oldest Node that they run on, such as "22.12". Default: any that tickflame supports. */
  node?: string;
}

export interface Row {
  /** Selects the row on the command line, as its file's name does. Lower case, with hyphens. */
  name: string;
  /** The table's first column, in Markdown. */
  title: string;
  /** A folder of fixtures/toolchains. Rows with the same fixture and packages share one installation. */
  fixture: string;
  /** Left out for a tool of which only the newest release is supported. */
  oldest?: Release;
  newest: Release;
  /** Programs that must be on the PATH, such as "chromium". */
  programs?: string[];
  /** In place of `npm install`. It is given the packages, and the tarball as the last of them. */
  install?(project: Project, packages: string[]): Promise<void>;
  /** Throws if something is wrong. It must compare both calls and output, or the row fails. */
  check(project: Project): Promise<void>;
}
