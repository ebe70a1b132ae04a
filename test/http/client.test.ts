import { expect, test } from "vitest";
import { clientOf } from "../../src/http/auth/client.js";

test.each([
  ["198.51.100.7", undefined, "198.51.100.7"],
  ["198.51.100.7", "192.0.2.1", "198.51.100.7"],
  ["::ffff:198.51.100.7", "192.0.2.1", "198.51.100.7"],
  ["2001:db8::1:2:3:4", undefined, "2001:db8:0:0::/64"],
  ["2001:0DB8:0:0:9::", undefined, "2001:db8:0:0::/64"],
  ["127.0.0.1", "not an address", "127.0.0.1"],
  ["127.0.0.1", "127.0.0.1", "forwarded:127.0.0.1"],
  ["::ffff:172.18.0.1", "forged, 192.0.2.1:5000", "forwarded:192.0.2.1"],
  ["::1", "[2001:db8:1:2:3::4]:5000", "forwarded:2001:db8:1:2::/64"],
])("a request from %s, forwarded for %s, counts against %s", (ip, forwarded, client) => {
  expect(clientOf({ ip, headers: { "x-forwarded-for": forwarded } })).toBe(client);
});
