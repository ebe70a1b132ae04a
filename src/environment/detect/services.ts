// Turns the servers and variables of a CI job into service presets, and points the tests at them.
import { parseDocument } from "yaml";
import { z } from "zod";
import { quoteWord } from "../../common/shell.js";
import type { ProjectFiles } from "./files.js";
import type { Proposal } from "./proposal.js";
import type { CiJob } from "./workflows.js";

interface ProposedServices {
  services: NonNullable<Proposal["services"]>;
  env: Record<string, string>;
  /** Assignments that read a preset's variables. They go in front of commands, since `env` holds only fixed text. */
  addresses: string[];
  setup: string[];
  notes: string[];
}

const PRESETS = { postgres: /postgres|postgis|pgvector|timescale/i, redis: /redis|valkey/i };
const SET_BY_PRESET = /^(?:DATABASE_URL|PG(?:HOST|PORT|USER|PASSWORD|DATABASE)|REDIS_URL)$/;
const FOR_CI_ONLY =
  /^(?:CI$|GITHUB_|RUNNER_|ACTIONS_|PATH$|HOME$)|COLOR|TOKEN|_VERSION$|CACHE|^RUSTC_WRAPPER$/i;
const POSTGRES_PART =
  /^(?:\w+_)?(?:PG|POSTGRES(?:QL)?|DB|DATABASE)_(HOST|PORT|USER|PASSWORD|NAME|DB|DATABASE)(?:NAME)?$/;

export function proposeServices(
  servers: CiJob["servers"],
  variables: Record<string, string>,
): ProposedServices {
  const found: ProposedServices = { services: {}, env: {}, addresses: [], setup: [], notes: [] };
  for (const { image, env } of servers) {
    const preset = (["postgres", "redis"] as const).find((name) => PRESETS[name].test(image));
    if (preset) found.services[preset] = preset;
    else found.notes.push(`The tests may need ${image}, which has no preset. Add it under \`services\`.`);
    // A database that no variable names is named in the repo's own files.
    const database = env.POSTGRES_DB ?? "postgres";
    const isNamed = Object.values(variables).some((value) => value.includes(database));
    if (!isNamed && /^(?!postgres$)\w+$/.test(database))
      found.setup.push(`{ psql -d ${database} -c '' 2>/dev/null || createdb ${database}; }`);
  }
  for (const [name, value] of Object.entries(variables)) {
    if (FOR_CI_ONLY.test(name) || !/^[A-Za-z_]\w*$/.test(name)) continue;
    const address = presetAddress(name, value, found.services);
    if (address === undefined) {
      if (!value.includes("$")) found.env[name] = value;
    } else if (address !== `$${name}`) found.addresses.push(`${name}="${address}"`);
  }
  return found;
}

/** Without CI to go by, a Compose file shows which of the presets the project uses. */
export function composeServers(files: ProjectFiles): CiJob["servers"] {
  const file = files.list(".").find((name) => /^(?:docker-)?compose\.ya?ml$/.test(name));
  const schema = z.object({ services: z.record(z.string(), z.object({ image: z.string().catch("") })) });
  const document = parseDocument(file ? files.read(file) : "", { logLevel: "error" });
  const services = document.errors.length > 0 ? {} : (schema.safeParse(document.toJS()).data?.services ?? {});
  return Object.values(services)
    .filter(({ image }) => Object.values(PRESETS).some((preset) => preset.test(image)))
    .map(({ image }) => ({ image, env: {} }));
}

function presetAddress(
  name: string,
  value: string,
  services: ProposedServices["services"],
): string | undefined {
  const scheme = /^([\w+]+):\/\/[^,\n]*$/.exec(value)?.[1] ?? "";
  if (services.redis) {
    // Two URLs may differ only in the number of their database.
    if (scheme === "redis" || name === "REDIS_URL") return `$REDIS_URL${/\/\d+$/.exec(value)?.[0] ?? ""}`;
    if (name.endsWith("REDIS_HOST")) return "127.0.0.1";
    if (name.endsWith("REDIS_PORT")) return `$(echo $REDIS_URL | sed ${quoteWord("s|.*:||; s|/.*||")})`;
  }
  if (!services.postgres) return undefined;
  if (/^postgres(?:ql)?$/.test(scheme)) return "$DATABASE_URL";
  // A scheme such as postgresql+asyncpg chooses the driver.
  if (scheme.startsWith("postg")) return `${scheme}://$PGUSER:$PGPASSWORD@$PGHOST:$PGPORT/$PGDATABASE`;
  if (SET_BY_PRESET.test(name)) return `$${name}`;
  const part = POSTGRES_PART.exec(name)?.[1];
  return part && `$PG${/^(?:NAME|DB)$/.test(part) ? "DATABASE" : part}`;
}
