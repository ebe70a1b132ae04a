import { GraphQLError } from "graphql";

export function invalidInput(message: string, userPresentableMessage = message): GraphQLError {
  return userError(message, {
    type: "invalid input",
    code: "INPUT_ERROR",
    statusCode: 400,
    userPresentableMessage,
  });
}

export function conflict(entity: string, id: string): GraphQLError {
  return invalidInput(`conflict on insert of ${entity}`, `Entity ${entity} with id ${id} already exists.`);
}

export function found<T>(entity: string, record: T | undefined): T {
  if (record !== undefined) return record;
  throw invalidInput(`Entity not found: ${entity}`, `Could not find referenced ${entity}.`);
}

export function forbidden(message: string): GraphQLError {
  return userError(message, { type: "forbidden", code: "FORBIDDEN", statusCode: 403 });
}

export function unauthenticated(): GraphQLError {
  const extensions = { type: "authentication error", code: "AUTHENTICATION_ERROR", statusCode: 401 };
  return userError("Authentication required, not authenticated", extensions);
}

export function rateLimited(): GraphQLError {
  return userError("Rate limit exceeded", { type: "ratelimited", code: "RATELIMITED", statusCode: 429 });
}

export function internalError(): GraphQLError {
  const extensions = {
    type: "internal error",
    code: "INTERNAL_SERVER_ERROR",
    statusCode: 500,
    userError: false,
  };
  return new GraphQLError("Internal server error", { extensions });
}

function userError(message: string, extensions: Record<string, unknown>): GraphQLError {
  return new GraphQLError(message, { extensions: { ...extensions, userError: true } });
}
