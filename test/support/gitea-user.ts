import { randomUUID } from "node:crypto";

interface Credentials {
  id: number;
  login: string;
  token: string;
  password?: string;
}

export class GiteaRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

async function callApi<Reply>(
  url: string,
  authorization: string,
  method: string,
  path: string,
  body?: object,
) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(`${url}/api/v1${path}`, {
    method,
    headers: { authorization, ...(isJson && { "content-type": "application/json" }) },
    body: isJson ? JSON.stringify(body) : (body as FormData | undefined),
  });
  const text = await response.text();
  if (!response.ok) throw new GiteaRefusal(response.status, `${method} ${path}: ${response.status} ${text}`);
  return JSON.parse(text || "null") as Reply;
}

/** One user of a real Gitea, who acts through its API and its web forms. */
export class GiteaUser {
  readonly id: number;
  readonly login: string;
  readonly token: string;
  readonly #password: string;
  readonly #cookies = new Map<string, string>();

  constructor(
    private readonly url: string,
    { id, login, token, password = "" }: Credentials,
  ) {
    this.id = id;
    this.login = login;
    this.token = token;
    this.#password = password;
  }

  static async withNewToken(url: string, user: Required<Omit<Credentials, "token">>, scopes: string[]) {
    const basic = `Basic ${btoa(`${user.login}:${user.password}`)}`;
    const path = `/users/${user.login}/tokens`;
    const { sha1 } = await callApi<{ sha1: string }>(url, basic, "POST", path, {
      name: randomUUID(),
      scopes,
    });
    return new GiteaUser(url, { ...user, token: sha1 });
  }

  /** `path` follows `/api/v1`. Throws a `GiteaRefusal` unless the answer is a success. */
  api<Reply = unknown>(method: string, path: string, body?: object): Promise<Reply> {
    return callApi(this.url, `token ${this.token}`, method, path, body);
  }

  /** For what the website can do and the API cannot. */
  async submitForm(path: string, fields: Record<string, string>): Promise<void> {
    if (this.#cookies.size === 0) {
      await this.#browse("/user/login");
      await this.#browse("/user/login", { user_name: this.login, password: this.#password });
      // Signing in voids the CSRF token, and the next page brings a new one.
      await this.#browse("/user/settings/appearance");
    }
    await this.#browse(path, fields);
  }

  async #browse(path: string, fields?: Record<string, string>): Promise<void> {
    const response = await fetch(`${this.url}${path}`, {
      redirect: "manual",
      headers: { cookie: [...this.#cookies].map((pair) => pair.join("=")).join("; ") },
      ...(fields && {
        method: "POST",
        body: new URLSearchParams({ ...fields, _csrf: this.#cookies.get("_csrf") ?? "" }),
      }),
    });
    const page = await response.text();
    if (response.status >= 400)
      throw new GiteaRefusal(response.status, `${path}: ${response.status} ${page.slice(0, 200)}`);
    for (const cookie of response.headers.getSetCookie()) {
      const [, name = "", value = ""] = /^([^=]+)=([^;]*)/.exec(cookie) ?? [];
      this.#cookies.set(name, value);
    }
  }
}
