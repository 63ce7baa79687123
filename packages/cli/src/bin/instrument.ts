// `instrument` is `tickflame instrument`, whose bundle lies beside this one.
import { createRequire } from "node:module";

process.argv.splice(2, 0, "instrument");
createRequire(__filename)("./cli.cjs");
