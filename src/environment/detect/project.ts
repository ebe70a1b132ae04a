import { join } from "node:path";
import { readTextFile } from "../../config/text-file.js";
import { detectNode } from "./node.js";
import { type Proposal, type ReadFile, REPORT } from "./proposal.js";

const DETECTORS = {
  node: detectNode,
  python: detectPython,
  go: detectGo,
  cargo: detectCargo,
  maven: detectMaven,
};

/** Proposes setup and checks from the files at the top of a project. Nothing is run. */
export async function detectProject(dir: string): Promise<Proposal> {
  const read: ReadFile = (name) => readTextFile(join(dir, name));
  const setups: string[] = [];
  const checks: Proposal["checks"] = {};
  for (const [kind, detect] of Object.entries(DETECTORS)) {
    const found = await detect(read);
    if (found?.setup) setups.push(found.setup);
    for (const [name, check] of Object.entries(found?.checks ?? {}))
      checks[name in checks ? `${kind}-${name}` : name] = check;
  }
  // A Makefile usually wraps the same runner, and hides its report.
  if (!checks.test) {
    const target = /^(test|check)\s*:(?!=)/m.exec((await read("Makefile")) ?? "")?.[1];
    if (target) checks.test = { run: `make ${target}` };
  }
  return setups.length > 0 ? { setup: setups.join(" && "), checks } : { checks };
}

async function detectPython(read: ReadFile): Promise<Proposal | null> {
  const [ini, conftest, uv, poetry, ...others] = await Promise.all(
    [
      "pytest.ini",
      "conftest.py",
      "uv.lock",
      "poetry.lock",
      "pyproject.toml",
      "setup.cfg",
      "tox.ini",
      "requirements.txt",
      "requirements-dev.txt",
    ].map(read),
  );
  if ((ini ?? conftest) === undefined && !others.some((text) => text?.includes("pytest"))) return null;
  const checks = (python: string): Proposal["checks"] => ({
    test: { run: `${python} -m pytest --junitxml=pytest-${REPORT}`, junit: `pytest-${REPORT}` },
  });
  if (uv !== undefined) return { setup: "uv sync --frozen", checks: checks("uv run python") };
  if (poetry !== undefined) return { setup: "poetry install", checks: checks("poetry run python") };
  return { checks: checks("python3") };
}

async function detectGo(read: ReadFile): Promise<Proposal | null> {
  if ((await read("go.mod")) === undefined) return null;
  return {
    setup: "go mod download",
    checks: { vet: { run: "go vet ./..." }, test: { run: "go test ./..." } },
  };
}

async function detectCargo(read: ReadFile): Promise<Proposal | null> {
  if ((await read("Cargo.toml")) === undefined) return null;
  return { setup: "cargo fetch", checks: { test: { run: "cargo test" } } };
}

async function detectMaven(read: ReadFile): Promise<Proposal | null> {
  if ((await read("pom.xml")) === undefined) return null;
  const maven = (await read("mvnw")) === undefined ? "mvn" : "./mvnw";
  return {
    checks: { test: { run: `${maven} --batch-mode test`, junit: "**/target/surefire-reports/TEST-*.xml" } },
  };
}
