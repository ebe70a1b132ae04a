import { codeParts, findInCode, type Guard } from "./guard.js";

const NOTHING = String.raw`(?:null|undefined|None|nil|[tT]rue|[fF]alse|0|""|''|\[\]|\{\})`;
const EMPTY_CATCH = new RegExp(
  String.raw`\bcatch ?(?:\([^\n)]{0,120}\))?\s*\{\s*(?:return(?: ${NOTHING})?;?\s*)?\}`,
);

const SWALLOWED = {
  js: [EMPTY_CATCH, new RegExp(String.raw`\.catch\((?:\(\w{0,20}\)|\w{1,20}) ?=> ?(?:\{\s*\}|${NOTHING})\)`)],
  java: [EMPTY_CATCH],
  // Naming the one error that is expected is handling it.
  python: [
    new RegExp(
      String.raw`\bexcept(?: (?:Base)?Exception(?: as \w{1,20})?)?:\s*(?:pass|continue|\.\.\.|return(?: ${NOTHING})?) *\r?$`,
    ),
    /\bsuppress\((?:Base)?Exception\)/,
  ],
  go: [/\berr != nil \{\s*(?:return nil\s*)?\}/, /\b_ = (?:err\b|recover\(\))/],
  rust: [/\bErr\(_\w{0,20}\) => (?:\{\s*\}|\(\))/],
};

export const swallowedError: Guard = {
  kind: "swallowed_error",
  fact: "Errors are caught and dropped",
  find: (input) => findInCode(codeParts(input, "source"), SWALLOWED),
};
