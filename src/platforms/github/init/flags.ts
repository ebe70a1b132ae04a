export interface GitHubFlags {
  github?: "app" | "token" | "none";
  githubApi?: string;
  workflows?: boolean;
  assignee?: string;
  headless?: boolean;
}

export const GITHUB_FLAGS = [
  { flags: "--github <way>", description: "how to sign in to GitHub", choices: ["app", "token", "none"] },
  { flags: "--github-api <url>", description: "for Enterprise Server, https://HOST/api/v3" },
  { flags: "--workflows", description: "let the App change GitHub Actions workflows" },
  { flags: "--no-workflows", description: "do not let the App change them" },
  {
    flags: "--assignee <login>",
    description: "the account whose assignment dispatches, since an App cannot be assigned",
  },
  { flags: "--headless", description: "create the App with a browser on another machine" },
];
