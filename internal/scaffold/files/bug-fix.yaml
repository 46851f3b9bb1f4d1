writ: bug-fix
mandate: The bug that the statement describes is fixed at its cause, and nothing else behaves differently.

grants:
  # With no `read` or `edit` grant, the holder may change any file that is not fenced.
  - shell: { commands: ["*"] }
  - open_pr: {}

bounds:
  iterations: 10
  cost: $3.00
  wall_clock: 20m
  edits: { max_files: 10, max_changed_lines: 300 }

# There is no `satisfaction`, so a job needs a failing test to start.
obligations:
  - on: satisfaction
    require: { clause: "The diff fixes the cause of the bug. It has no special case for a test's inputs, and no unrelated change." }
<< .Obligations >>
remedies:
  on_bound_breach: { do: revert, inform: [holder, issuer], strikes: 3 }
