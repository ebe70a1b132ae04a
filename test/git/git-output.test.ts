import { expect, test } from "vitest";
import { isOutage, withoutProgress } from "../../src/git/git-output.js";

const ACCESS = "fatal: unable to access 'https://git.example.com/a.git/':";

test.each([
  [`${ACCESS} The requested URL returned error: 503`, true],
  [`${ACCESS} Could not resolve host: git.example.com`, true],
  [`${ACCESS} Failed to connect to git.example.com port 443 after 3 ms: Couldn't connect to server`, true],
  ["ssh: connect to host git.example.com port 22: Connection timed out", true],
  ["error: RPC failed; HTTP 502 curl 22\nfatal: the remote end hung up unexpectedly", true],
  [`${ACCESS} The requested URL returned error: 403`, true],
  [`remote: Permission to a.git denied to bot.\n${ACCESS} The requested URL returned error: 403`, false],
  ["error: RPC failed; HTTP 413 curl 22\nfatal: the remote end hung up unexpectedly", false],
  [
    "git@git.example.com: Permission denied (publickey).\nfatal: Could not read from remote repository.",
    false,
  ],
  ["fatal: repository 'https://git.example.com/a.git/' not found", false],
  ["remote: the lint timed out\n! abc:refs/heads/a [remote rejected] (pre-receive hook declined)", false],
])("%j is an outage: %s", (output, expected) => {
  expect(isOutage(output)).toBe(expected);
});

test("a message has none of the progress before it", () => {
  const progress =
    "Enumerating objects: 5, done.\nCounting objects:  20% (1/5)\rCounting objects: 100% (5/5), done.\nremote: Total 3 (delta 0)\n";
  expect(withoutProgress(`${progress}remote: no\n`)).toBe("remote: no");
});
