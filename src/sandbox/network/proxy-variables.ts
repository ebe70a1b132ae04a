import { hostname } from "node:os";

/** Above Linux's ephemeral port range. Every run uses this port, in its own network. */
export const PROXY_ADDRESS = { host: "127.0.0.1", port: 61_080 };

const PROXY_VARIABLE = /^(?:(?:https?|all|no)_proxy|npm_config_(?:https?_|no)?proxy)$/i;
const OWN_HOSTS = ["localhost", "127.0.0.1", "::1", "0.0.0.0", ".localhost"];

/** An offline run needs no proxy, and the operator's proxy URL may hold a password. */
export function withoutProxy(env: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PROXY_VARIABLE.test(name)));
}

/** Points tools at the gateway as their proxy, except for the run's own servers. */
export function withGatewayAsProxy(env: Readonly<Record<string, string>>): Record<string, string> {
  const { host, port } = PROXY_ADDRESS;
  const url = `http://${host}:${port}`;
  const exempt = [...OWN_HOSTS, hostname()].join(",");
  // Java reads no variable of its own for this. Its default already exempts the loopback.
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=${host} -D${scheme}.proxyPort=${port}`),
    "-Daether.connector.http.useSystemProperties=true",
  ].join(" ");
  return {
    ...withoutProxy(env),
    ...Object.fromEntries(
      ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"].map(
        (name) => [name, url],
      ),
    ),
    no_proxy: exempt,
    NO_PROXY: exempt,
    NODE_USE_ENV_PROXY: "1",
    MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} ${java}`.trim(),
    GRADLE_OPTS: `${env.GRADLE_OPTS ?? ""} ${java}`.trim(),
  };
}
