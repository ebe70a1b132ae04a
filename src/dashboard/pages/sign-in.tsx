import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Problem } from "../components.js";
import { useTitle } from "../hooks/route.js";

interface Props {
  problem: string | null;
  onToken(this: void, token: string): Promise<void>;
}

export function SignIn({ problem, onToken }: Props): JSX.Element {
  const [token, setToken] = useState("");
  useTitle("Sign in");

  function submit(event: Event): void {
    event.preventDefault();
    void onToken(token);
  }

  return (
    <main class="sign-in">
      <form class="panel" onSubmit={submit}>
        <img src="icon.svg" alt="" width={44} height={44} />
        <h1>Sign in to Countersign</h1>
        <label for="token">Token</label>
        <input
          id="token"
          type="password"
          autocomplete="current-password"
          required
          autofocus
          value={token}
          onInput={({ currentTarget }) => setToken(currentTarget.value)}
        />
        <Problem>{problem}</Problem>
        <button class="primary">Sign in</button>
        <p class="muted">
          Run <code>countersign token</code> on the server to see it.
        </p>
      </form>
    </main>
  );
}
