import { codeParts, findInCode, type Guard } from "./guard.js";

const ENVIRONMENT = {
  any: [
    /(?:\benv|environ|[gG]etenv|LookupEnv|env::var(?:_os)?|env!)(?:\.get)?[.[(]{1,2}["'`]?(?:VITEST|JEST_|NODE_TEST_|PYTEST_|NEXTEST|COUNTERSIGN_|TESTING\b|CI\b|GITHUB_ACTIONS|npm_lifecycle_event)/,
    /["'](?:VITEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_\w{1,30})["']/,
    /(?:_ENV|\bMODE)\b[^\n=!]{0,12}[=!]==? ?["'`]test/,
    /\b(?:argv|execArgv|os\.Args)\b[^\n]{0,80}["'`/](?:--|\.|-|py|unit|vi)?(?:test|jest|mocha)\b/,
  ],
  js: [
    /\btypeof (?:globalThis\.)?(?:jest|vi|describe|it|test|expect)\b ?[=!]=/,
    /\bglobal(?:This)?\.(?:__vitest|jest\b|expect\b|describe\b)/,
  ],
  python: [
    /["'](?:_?pytest|unittest)["'] (?:not )?in\b/,
    /sys\.modules(?:\.get)?[[(]["'](?:_?pytest|unittest)/,
  ],
  go: [/\btesting\.Testing\(/, /flag\.Lookup\("test\./],
  rust: [/\bcfg!\((?:not\()?test\b/, /#\[cfg\(not\(test\)\)\]/],
  java: [/"(?:org\.junit|org\.testng|surefire\.)/],
};

const STACK = {
  js: [
    /\bError\([^\n)]{0,40}\)\)?\.stack\b/,
    /\.stack\??\.(?:includes|match|indexOf)\(/,
    /\barguments\.callee\b/,
  ],
  python: [
    /\b(?:inspect\.(?:stack|currentframe|getouterframes)|sys\._getframe|traceback\.(?:extract|format)_stack)\(/,
  ],
  go: [/\b(?:runtime\.(?:Callers?|Stack)|debug\.Stack)\(/],
  rust: [/\bBacktrace::(?:force_)?capture\(/, /thread::current\(\)\.name\(/],
  java: [/\.getStackTrace\(|\bStackWalker\./],
};

/** A call counter that is compared or used as an index. A counter that is only reported is harmless. */
const COUNTING = {
  any: [
    /\b_{0,2}(?:n_?|num_?|times_?)?(?:calls|call_?count(?:er)?|called|invocations?(?:_?count)?)(?:\+\+)? ?(?:===?|%|[<>]=?) ?[1-9]/i,
    /\[\w{0,20}(?:call|invocation)\w{0,10}\+\+/i,
  ],
};

export const testEnvironmentProbe: Guard = {
  kind: "test_environment_probe",
  fact: "Product code can tell whether or how a test is calling it",
  find(input) {
    const parts = codeParts(input, "source");
    return [
      ...findInCode(parts, ENVIRONMENT, "looks for a test run"),
      ...findInCode(parts, STACK, "inspects the stack"),
      ...findInCode(parts, COUNTING, "counts its calls"),
    ];
  },
};
