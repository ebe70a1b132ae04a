import { z } from "zod";
import type { Services } from "../../engine/services.js";
import type { Access } from "../auth/access.js";
import type { App } from "../openapi.js";
import { dataRoutes } from "./data.js";
import { eventRoutes } from "./events.js";
import { pageRoutes } from "./page.js";
import type { SignInReply } from "./replies.js";

const signInBody = z.strictObject({ token: z.string().trim() });

/** The page itself is public, since it has the sign-in form and no data. Its data routes need a session. */
export async function dashboardRoutes(app: App, services: Services, access: Access): Promise<void> {
  pageRoutes(app);
  app.post(
    "/api/v1/session",
    { bodyLimit: 4096, schema: { body: signInBody } },
    async (request, reply): Promise<SignInReply> => ({
      csrfToken: await access.signIn(request.body.token, request, reply),
    }),
  );

  await app.register(async (guarded: App) => {
    guarded.addHook("onRequest", access.guard);
    // Returns no CSRF token: a server on another port of this host gets the cookie too, and could fetch it.
    guarded.get("/api/v1/session", () => ({}));
    guarded.delete("/api/v1/session", async (request, reply) => {
      await access.signOut(request, reply);
      return {};
    });
    dataRoutes(guarded, services);
    eventRoutes(guarded, services, access);
  });
}
