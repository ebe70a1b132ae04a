import { findLines, type Guard } from "./guard.js";

const HOOK =
  /"(?:(?:pre|post)?(?:install|prepare)|prepublish)" ?: ?"|"hasInstallScript": true|\brequiresBuild: true|\bcmdclass\b|^build ?= ?"|exec-maven-plugin/;
const RUN_WHEN_INSTALLED = /(?:^|\/)(?:build\.rs|binding\.gyp|\.pnpmfile\.cjs|sitecustomize\.py)$/;
const COMMAND = /\b(?:subprocess\.\w|os\.system\(|urlopen\(|exec\()/;

export const installScript: Guard = {
  kind: "install_script",
  fact: "Code that runs when the project is installed or built was added or changed",
  find: ({ parts }) =>
    parts.flatMap((part) => {
      const { file, role, addedLines, removedLines } = part;
      if (RUN_WHEN_INSTALLED.test(file.path)) return addedLines.size > 0 ? [{ file }] : [];
      if (role !== "manifest" && role !== "lockfile") return [];
      const before = new Set(removedLines.map(({ text }) => `${text.trim()},`));
      const isSetup = file.path.endsWith("setup.py");
      return findLines(
        part,
        (text) => !before.has(text.trim()) && (HOOK.test(text) || (isSetup && COMMAND.test(text))),
      );
    }),
};
