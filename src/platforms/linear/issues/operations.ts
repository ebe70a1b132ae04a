// The operations that file an issue, and that find out where it belongs.
import { z } from "zod";
import { id, issueFields, listOf, mutation, operation } from "../api/operation.js";

const named = id.extend({ name: z.string() });
export type Named = z.infer<typeof named>;

const TEAM = "id key name";
const team = named.extend({ key: z.string() });
export type Team = z.infer<typeof team>;

export const readFiled = operation(
  `query ReadFiled($id: String!) { issue(id: $id) { id identifier title url } }`,
  { issue: issueFields },
);

export const readPlacement = operation(
  `query ReadPlace($id: String!) {
    issue(id: $id) { team { ${TEAM} } project { id name } labels(first: 100) { nodes { id name } } }
  }`,
  { issue: z.object({ team, project: named.nullable(), labels: listOf(named) }) },
);

export const findTeams = operation(
  `query FindTeams($name: String!) {
    teams(filter: { or: [{ key: { eqIgnoreCase: $name } }, { name: { eqIgnoreCase: $name } }] }, first: 1) {
      nodes { ${TEAM} }
    }
  }`,
  { teams: listOf(team) },
);

export const findProjects = operation(
  `query FindProjects($filter: ProjectFilter!) {
    projects(filter: $filter, first: 1) { nodes { id name teams(first: 50) { nodes { ${TEAM} } } } }
  }`,
  { projects: listOf(named.extend({ teams: listOf(team) })) },
);

/** A label without a team is the whole workspace's. */
export const findLabels = operation(
  `query FindLabels($name: String!) {
    issueLabels(filter: { name: { eqIgnoreCase: $name } }, first: 100) { nodes { id name team { ${TEAM} } } }
  }`,
  { issueLabels: listOf(named.extend({ team: team.nullable() })) },
);

export const fileIssue = mutation(`mutation FileIssue($input: IssueCreateInput!) {
  issueCreate(input: $input) { success }
}`);

export const blockIssue = mutation(`mutation BlockIssue($id: String!, $blocker: String!, $blocked: String!) {
  issueRelationCreate(input: { id: $id, issueId: $blocker, relatedIssueId: $blocked, type: blocks }) { success }
}`);

export const readRelation = operation(`query ReadRelation($id: String!) { issueRelation(id: $id) { id } }`, {
  issueRelation: id,
});
