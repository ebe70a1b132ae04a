/** Written as in countersign.yaml. They have no labels, so none of them runs until someone asks for it. */
export const SHIPPED_WORKFLOWS = {
  bugfix: {
    description: "A bug whose symptom is known: a failing test first, then the fix.",
    steps: [
      {
        name: "reproduce",
        role: "tester",
        prompt:
          "Add the smallest test that shows this bug, and see it fail for the reason that the issue gives. Do not fix the bug.",
      },
      {
        name: "fix",
        prompt:
          "Fix the cause, so that the new test passes unchanged. The tester reported:\n\n{{steps.reproduce.output}}",
      },
    ],
  },
  feature: {
    description: "New behaviour that touches several parts: research, a specification, the code, then tests.",
    steps: [
      {
        name: "research",
        role: "researcher",
        retries: "1",
        prompt: "Find the code, tests and conventions that this feature must fit.",
      },
      {
        name: "spec",
        role: "specifier",
        retries: "1",
        prompt: "Specify the feature. The researcher found:\n\n{{steps.research.output}}",
      },
      {
        name: "build",
        prompt:
          "Build the feature to this specification. Where it differs from the issue, the issue stands.\n\n{{steps.spec.output}}",
      },
      {
        name: "test",
        role: "tester",
        prompt:
          "Test each acceptance criterion that has no test yet, and fix what your tests show to be wrong.\n\n{{steps.spec.output}}",
      },
    ],
  },
  docs: {
    description: "Documentation only: find out what the code really does, then write it down.",
    steps: [
      {
        name: "research",
        role: "researcher",
        retries: "1",
        prompt:
          "Find out what the code really does in the area to be documented, and which pages speak of it.",
      },
      {
        name: "write",
        role: "writer",
        prompt: "Write the documentation. The researcher found:\n\n{{steps.research.output}}",
      },
    ],
  },
};
