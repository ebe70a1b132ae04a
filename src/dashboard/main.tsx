import { type JSX, render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Session } from "../http/dashboard/replies.js";
import { ApiContext, createApi, problemOf, request, statusOf } from "./api.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";
import { applyTheme, storedTheme } from "./theme.js";

type Visit = { session: Session | null; problem: string | null };

/** Unlike a cookie, this storage is not shared with the host's other ports. */
const CSRF_KEY = "countersign-csrf";

async function signIn(token: string): Promise<Session> {
  const session = await request<Session>("session", { method: "POST", body: { token } });
  localStorage.setItem(CSRF_KEY, session.csrfToken);
  return session;
}

async function keptSession(): Promise<Session | null> {
  await request("session", {});
  const csrfToken = localStorage.getItem(CSRF_KEY);
  return csrfToken === null ? null : { csrfToken };
}

function App(): JSX.Element | null {
  const [visit, setVisit] = useState<Visit | null>(null);
  const session = visit?.session;
  const api = useMemo(
    () => session && createApi(session, () => setVisit({ session: null, problem: null })),
    [session],
  );

  /** With no token, it asks whether the cookie still holds. */
  async function enter(token: string | null): Promise<void> {
    try {
      setVisit({ session: await (token === null ? keptSession() : signIn(token)), problem: null });
    } catch (error) {
      setVisit({
        session: null,
        problem: token === null && statusOf(error) === 401 ? null : problemOf(error),
      });
    }
  }

  useEffect(() => {
    void enter(takeTokenFromLink());
    const followLink = (): void => {
      const token = takeTokenFromLink();
      if (token !== null) void enter(token);
    };
    addEventListener("hashchange", followLink);
    return () => removeEventListener("hashchange", followLink);
  }, []);

  if (!api) return visit?.session === null ? <SignIn problem={visit.problem} onToken={enter} /> : null;
  return (
    <ApiContext.Provider value={api}>
      <Shell />
    </ApiContext.Provider>
  );
}

function takeTokenFromLink(): string | null {
  if (!location.hash.startsWith("#token=")) return null;
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  history.replaceState(null, "", "#/");
  return token;
}

applyTheme(storedTheme());
render(<App />, document.body.appendChild(document.createElement("div")));
