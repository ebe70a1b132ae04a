const ISSUE_CONDITIONS = `
  updatedAt: DateComparator
  archivedAt: NullableDateComparator
  assignee: NullableUserFilter
  delegate: NullableUserFilter
  creator: NullableUserFilter
  comments: CommentCollectionFilter
`;
const PAGING = "first: Int, after: String, includeArchived: Boolean";

/** The part of Linear's schema that lists a whole workspace. */
export const LIST_SDL = /* GraphQL */ `
  scalar DateTimeOrDuration
  scalar JSON

  extend type Query {
    issues(filter: IssueFilter, ${PAGING}): IssueConnection!
    comments(filter: CommentFilter, ${PAGING}): CommentConnection!
    attachments(filter: AttachmentFilter, orderBy: PaginationOrderBy, ${PAGING}): AttachmentConnection!
    agentSessions(${PAGING}): AgentSessionConnection!
    agentActivities(filter: AgentActivityFilter, ${PAGING}): AgentActivityConnection!
  }

  type AgentSession {
    id: ID!
    createdAt: DateTime!
    appUser: User!
    creator: User
    issue: Issue
    comment: Comment
    sourceComment: Comment
    sourceMetadata: JSON
  }
  extend type AgentActivity {
    createdAt: DateTime!
    agentSession: AgentSession!
    user: User!
    content: AgentActivityContent!
    signal: AgentActivitySignal
    sourceComment: Comment
  }
  union AgentActivityContent = AgentActivityPromptContent | AgentActivityThoughtContent
  type AgentActivityPromptContent { body: String! }
  type AgentActivityThoughtContent { body: String! }
  type ActorBot { type: String! }
  enum AgentActivitySignal { stop select }
  enum PaginationOrderBy { createdAt updatedAt }

  type IssueConnection { nodes: [Issue!]! pageInfo: PageInfo! }
  type AttachmentConnection { nodes: [Attachment!]! pageInfo: PageInfo! }
  type AgentSessionConnection { nodes: [AgentSession!]! pageInfo: PageInfo! }
  type AgentActivityConnection { nodes: [AgentActivity!]! pageInfo: PageInfo! }

  input IssueFilter { or: [IssueFilter!] ${ISSUE_CONDITIONS} }
  input NullableIssueFilter { or: [NullableIssueFilter!] ${ISSUE_CONDITIONS} }
  input CommentFilter {
    or: [CommentFilter!]
    createdAt: DateComparator
    body: StringComparator
    user: UserFilter
    issue: NullableIssueFilter
  }
  input CommentCollectionFilter { some: CommentFilter }
  input AgentActivityFilter { createdAt: DateComparator type: StringComparator }
  input AttachmentFilter { title: StringComparator url: StringComparator updatedAt: DateComparator }
  input UserFilter { id: IDComparator }
  input NullableUserFilter { id: IDComparator }
  input IDComparator { eq: ID }
  input StringComparator { eq: String eqIgnoreCase: String containsIgnoreCase: String }
  input DateComparator { gte: DateTimeOrDuration }
  input NullableDateComparator { gte: DateTimeOrDuration }
`;
