import { z } from "zod";
import type { Services } from "../../engine/services.js";
import type { Access } from "../auth/access.js";
import type { App } from "../openapi.js";
import { dataRoutes } from "./data.js";
import { eventRoutes } from "./events.js";
import { pageRoutes } from "./page.js";
import type { SignInReply } from "./replies.js";

const signInBody = z.strictObject({ token: z.string().trim() });

/** The page is the sign-in page too, and holds no data. All that it shows comes from behind the guard. */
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
    // Cookies go to every port of a host, so one alone must not fetch the CSRF token.
    guarded.get("/api/v1/session", () => ({}));
    guarded.delete("/api/v1/session", async (request, reply) => {
      await access.signOut(request, reply);
      return {};
    });
    dataRoutes(guarded, services);
    eventRoutes(guarded, services, access);
  });
}
