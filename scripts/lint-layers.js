// An oxlint plugin. It resolves each import, since patterns on relative paths cannot tell src/cli from src/agents/cli.
import { dirname, join, relative, resolve, sep } from "node:path";

const SRC = join(import.meta.dirname, "../src");

/** Each folder of src/ may import only from those before it. */
const LAYERS = [
  "common",
  "markdown",
  "secrets",
  "dispatch",
  "config",
  "sandbox",
  "git",
  "redis-server",
  "environment",
  "store",
  "messages",
  "platforms",
  "agents",
  "audit",
  "stages",
  "escalation",
  "engine",
  "operator",
  "http",
  "dashboard",
  "service",
  "cli",
];

/** @param {string} path */
function layerOf(path) {
  return relative(SRC, path).split(sep)[0] ?? "";
}

/**
 * @typedef {{ source?: { value?: unknown } | null }} ImportNode
 * @param {{ filename: string, report(problem: { node: ImportNode, message: string }): void }} context
 */
function create(context) {
  const from = layerOf(context.filename);

  /** @param {ImportNode} node */
  function check(node) {
    const specifier = node.source?.value;
    if (typeof specifier !== "string" || !specifier.startsWith(".")) return;
    const to = layerOf(resolve(dirname(context.filename), specifier));
    if (LAYERS.includes(to) && LAYERS.indexOf(to) <= LAYERS.indexOf(from)) return;
    const message = `${from}/ may not import from ${to}/. The order of the folders is in scripts/lint-layers.js.`;
    context.report({ node, message });
  }

  return {
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
  };
}

export default { meta: { name: "layers" }, rules: { order: { create } } };
