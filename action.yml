name: Countersign audit
description: Audits a pull request with the config of its base branch, and fails unless the audit passes.

inputs:
  config:
    description: The path of the config file in the base branch.
    default: countersign.yaml

outputs:
  outcome:
    description: One of passed, failed, approval_needed, base_broken and error.
    value: ${{ steps.audit.outputs.outcome }}
  grade:
    description: For a pass, proven or judged. Otherwise empty.
    value: ${{ steps.audit.outputs.grade }}

runs:
  using: composite
  steps:
    - name: Set up bubblewrap
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/set-up-bubblewrap.sh"
    - name: Install Countersign
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
    - name: Audit the pull request
      id: audit
      shell: bash
      env:
        COUNTERSIGN_ACTION_CONFIG: ${{ inputs.config }}
        COUNTERSIGN_ACTION_TOKEN: ${{ github.token }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        exec node --import tsx action/main.ts
