// `tickflame/runtime` for a page's CommonJS.
require("./recorder.js");
module.exports = Reflect.get(globalThis, "__tickflame__");
