import { type JSX, render } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { SignInReply } from "../http/dashboard/replies.js";
import { CSRF_KEY, problemOf, request, SIGNED_OUT, statusOf } from "./api.js";
import { useListener } from "./hooks/listener.js";
import { SignIn } from "./pages/sign-in.js";
import { Shell } from "./shell.js";
import { applyTheme, storedTheme } from "./theme.js";

type SignInState = { signedIn: boolean; problem: string | null };

async function signIn(token: string): Promise<boolean> {
  const session = await request<SignInReply>("session", { method: "POST", body: { token } });
  localStorage.setItem(CSRF_KEY, session.csrfToken);
  return true;
}

async function isStillSignedIn(): Promise<boolean> {
  await request("session");
  return localStorage.getItem(CSRF_KEY) !== null;
}

function App(): JSX.Element | null {
  const [state, setState] = useState<SignInState | null>(null);

  /** Signs in with the token or, given none, checks whether the session cookie is still valid. */
  async function enter(token: string | null): Promise<void> {
    try {
      setState({ signedIn: await (token === null ? isStillSignedIn() : signIn(token)), problem: null });
    } catch (error) {
      const noSession = token === null && statusOf(error) === 401;
      setState({ signedIn: false, problem: noSession ? null : problemOf(error) });
    }
  }

  useEffect(() => void enter(takeTokenFromLink()), []);
  useListener(SIGNED_OUT, () => setState({ signedIn: false, problem: null }));
  useListener("hashchange", () => {
    const token = takeTokenFromLink();
    if (token !== null) void enter(token);
  });
  // Another tab has signed in or out.
  useListener("storage", (event) => {
    if (event instanceof StorageEvent && event.key === CSRF_KEY) void enter(null);
  });

  return state?.signedIn ? <Shell /> : state && <SignIn problem={state.problem} onToken={enter} />;
}

function takeTokenFromLink(): string | null {
  if (!location.hash.startsWith("#token=")) return null;
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  history.replaceState(null, "", "#/");
  return token;
}

applyTheme(storedTheme());
render(<App />, document.body.appendChild(document.createElement("div")));
