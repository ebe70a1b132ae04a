import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { execaSync } from "execa";

export interface Authority {
  /** The path of its own certificate, for clients to trust. */
  file: string;
  certify(host: string): { key: string; cert: string };
}

/** A throwaway certificate authority for tests and benchmarks, which keeps its files in `folder`. */
export function createAuthority(folder: string): Authority {
  function issue(name: string, extensions: string[], signer: string[] = []): void {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-keyout", `${name}.key`];
    const certificate = ["-x509", "-days", "1", "-subj", `/CN=${name}`, "-out", `${name}.pem`];
    const more = extensions.flatMap((extension) => ["-addext", extension]);
    execaSync("openssl", ["req", ...key, ...certificate, ...more, ...signer], { cwd: folder });
  }
  const read = (name: string): string => readFileSync(join(folder, name), "utf8");
  issue("authority", ["keyUsage=critical,keyCertSign"]);
  return {
    file: join(folder, "authority.pem"),
    certify(host) {
      const extensions = [`subjectAltName=${isIP(host) ? "IP" : "DNS"}:${host}`, "basicConstraints=CA:FALSE"];
      if (!existsSync(join(folder, `${host}.pem`)))
        issue(host, extensions, ["-CA", "authority.pem", "-CAkey", "authority.key"]);
      return { key: read(`${host}.key`), cert: read(`${host}.pem`) };
    },
  };
}
