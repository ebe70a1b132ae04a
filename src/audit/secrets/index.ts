export { blankAddedSecrets } from "./blank.js";
export { findAddedSecrets } from "./find.js";
export { secretDetector } from "./added.js";
