// The packages whose own tests are run, and how. Every runner prints TAP.

export interface Suite {
  name: string;
  repository: string;
  tag: string;
  /** A tag can be moved, and this code is going to run. */
  commit: string;
  /** Those of its development dependencies that the tests need. Linters and release tools are not installed. */
  tools: string[];
  /** Node's arguments, before the test files. */
  runner: string[];
  files: RegExp;
  leftOut?: { files: RegExp; reason: string }[];
  /** Tests that may differ for a reason that docs/contributing.md states. */
  exceptions?: { tests: string[]; reason: string };
}

const NODE_TEST = ["--test", "--test-reporter=tap", "--test-concurrency=3"];
const words = (text: string): string[] => text.split(/\s+/);

export const SUITES: Suite[] = [
  {
    name: "express",
    repository: "expressjs/express",
    tag: "v5.2.1",
    commit: "dbac741a49a5a64336b70c06e85c2e2706e36336",
    tools: words(`after cookie-parser cookie-session ejs express-session hbs marked method-override mocha morgan
      pbkdf2-password supertest vhost`),
    runner: words("node_modules/mocha/bin/mocha.js --require test/support/env --reporter tap --check-leaks"),
    files: /^test\/(?:acceptance\/)?[^/]+\.js$/,
  },
  {
    name: "qs",
    repository: "ljharb/qs",
    tag: "v6.15.3",
    commit: "18d085e919dae70c8f1b200ab99323058edab2c2",
    tools: words(`es-value-fixtures for-each has-bigints has-override-mistake has-property-descriptors has-proto
      has-symbols iconv-lite mock-property object-inspect safer-buffer tape`),
    runner: ["node_modules/tape/bin/tape"],
    files: /^test\/.+\.js$/,
  },
  {
    name: "commander",
    repository: "tj/commander.js",
    tag: "v15.0.0",
    commit: "ba6d13ddb4243e5913367734f8c159089ffe7834",
    tools: [],
    runner: NODE_TEST,
    files: /^tests\/.+\.test\.[cm]?js$/,
  },
  {
    name: "immer",
    repository: "immerjs/immer",
    tag: "v11.1.18",
    commit: "b00474e3755954f6b27a392dcb4bce97254c100c",
    tools: words("deep-freeze immutable lodash lodash.clonedeep redux type-plus typescript vite vitest"),
    runner: words("node_modules/vitest/vitest.mjs run --reporter=tap-flat"),
    files: /^__tests__\/[^/]+\.[jt]sx?$/,
  },
  {
    name: "p-map",
    repository: "sindresorhus/p-map",
    tag: "v7.0.6",
    commit: "bc26cf03f81292325236a1188063dac8e7a4de0f",
    tools: words("ava chalk delay in-range random-int time-span"),
    runner: words("node_modules/ava/entrypoints/cli.mjs --tap"),
    files: /^test[^/]*\.js$/,
    exceptions: {
      tests: ["multiple-pmapskips-performance › multiple pMapSkips - algorithmic complexity"],
      reason: "it compares its first milliseconds with later ones",
    },
  },
  {
    name: "fastify",
    repository: "fastify/fastify",
    tag: "v5.12.1",
    commit: "7d196a998c422062a3aaa3f8041db91ad576cea0",
    tools: words(`ajv ajv-errors ajv-formats ajv-i18n ajv-merge-patch fast-json-body fastify-plugin fluent-json-schema
      h2url http-errors joi JSONStream node-forge proxyquire split2 undici vary yup`),
    runner: NODE_TEST,
    files: /^test\/.+\.test\.m?js$/,
    leftOut: [
      { files: /^test\/scripts\//, reason: "it tests a script that calls GitHub" },
      { files: /^test\/build\/error-serializer/, reason: "it needs the linter" },
      { files: /^test\/(?:listen\.1|internals\/server|logger\/instantiation)\./, reason: "it listens beyond loopback" },
    ],
    exceptions: {
      tests: [
        "plugin metadata - naming plugins",
        "pluginTimeout default",
        "hasPlugin returns true if the specified plugin has been registered",
      ],
      reason: "it compares a function's text",
    },
  },
];
