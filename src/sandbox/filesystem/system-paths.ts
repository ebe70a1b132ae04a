import { readdirSync } from "node:fs";

const ROOTS = [
  "/usr",
  "/bin",
  "/sbin",
  "/lib",
  "/lib32",
  "/lib64",
  "/libx32",
  "/opt",
  "/nix/store",
  "/sys/devices/system/cpu",
];

// /etc is listed entry by entry because it also holds keys and password hashes, and the kernel
// lets a sandbox that root started read whatever root owns.
const ETC = [
  // Users, names and addresses
  "passwd",
  "group",
  "nsswitch.conf",
  "hosts",
  "host.conf",
  "hostname",
  "resolv.conf",
  "gai.conf",
  "services",
  "protocols",
  // Certificates, without the private keys beside them
  "ssl/certs",
  "ssl/cert.pem",
  "ssl/openssl.cnf",
  "pki/tls/certs",
  "pki/tls/cert.pem",
  "pki/tls/openssl.cnf",
  "pki/ca-trust",
  "pki/java",
  "ca-certificates",
  "crypto-policies",
  // Programs and libraries
  "alternatives",
  "ld.so.cache",
  "ld.so.conf",
  "ld.so.conf.d",
  "profile",
  "profile.d",
  "gitconfig",
  "os-release",
  "debian_version",
  "localtime",
  "timezone",
  "locale.alias",
  "mime.types",
  "fonts",
  "terminfo",
];
/** Debian's launchers for these read their settings from /etc, and stop without them. */
const ETC_OF_TOOLS = /^(java|python|perl|php|ruby|maven|mono|R$|chromium|firefox)/;

/** What programs need of the operating system. Some of these will not exist. */
export function systemPaths(): string[] {
  const tools = readdirSync("/etc").filter((name) => ETC_OF_TOOLS.test(name));
  return [...ROOTS, ...[...ETC, ...tools].map((name) => `/etc/${name}`)];
}
