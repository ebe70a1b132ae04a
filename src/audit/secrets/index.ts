export { blankAddedSecrets } from "./blank.js";
export { findAddedSecrets } from "./find.js";
