import { readFileSync } from "node:fs";
import { buildClientSchema, buildSchema, findBreakingChanges, isObjectType, parse, validate } from "graphql";
import { expect, it } from "vitest";
import * as operations from "../../../src/platforms/linear/api/operations.js";
import * as filingOperations from "../../../src/platforms/linear/issues/operations.js";
import * as sweepOperations from "../../../src/platforms/linear/sweep/operations.js";
import { SDL } from "../../stand-ins/linear/schema.js";

it("keeps our operations and the stand-in within Linear's published schema", ({ skip }) => {
  const file = process.env.LINEAR_SCHEMA;
  if (!file) return skip("Set LINEAR_SCHEMA to a JSON introspection of Linear's schema to run this.");
  const linear = buildClientSchema(JSON.parse(readFileSync(file, "utf8")));
  const standIn = buildSchema(SDL);

  const invalid = Object.values({ ...operations, ...filingOperations, ...sweepOperations }).flatMap(
    ({ name, query }) => validate(linear, parse(query)).map((problem) => `${name}: ${problem.message}`),
  );
  expect(invalid).toEqual([]);

  // Whatever works against the stand-in must work against Linear.
  const breaking = findBreakingChanges(standIn, linear).filter(({ type }) => !type.startsWith("DIRECTIVE"));
  expect(breaking).toEqual([]);

  const fieldTypes = (schema: typeof linear, typeName: string) => {
    const type = schema.getType(typeName);
    const fields = isObjectType(type) ? Object.values(type.getFields()) : [];
    return fields.map((field) => `${typeName}.${field.name}: ${String(field.type)}`);
  };
  const differing = Object.keys(standIn.getTypeMap()).flatMap((typeName) =>
    fieldTypes(standIn, typeName).filter((field) => !fieldTypes(linear, typeName).includes(field)),
  );
  expect(differing).toEqual([]);
});
