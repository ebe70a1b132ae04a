// Redis holds two fields of a dispatch under the names that release 0.1.0 gave them.
import { z } from "zod";
import { type Dispatch, dispatchSchema } from "../../dispatch/model/dispatch.js";

export const storedDispatchSchema = z
  .looseObject({})
  .transform(({ course, wish, ...rest }): unknown => ({ ...rest, plan: course, requestedPlan: wish }))
  .pipe(dispatchSchema);

export function toStored({ plan, requestedPlan, ...rest }: Dispatch): z.input<typeof storedDispatchSchema> {
  return { ...rest, course: plan, wish: requestedPlan };
}
