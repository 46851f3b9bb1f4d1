writ: feature
mandate: The feature that the statement describes works, and what worked before still does.

grants:
  # With no `read` or `edit` grant, the holder may change any file that is not fenced.
  - shell: { commands: ["*"] }
  - open_pr: {}

bounds:
  iterations: 15
  cost: $8.00
  wall_clock: 45m
  edits: { max_files: 30, max_changed_lines: 1500 }

# There is no `satisfaction`, so a job needs a failing test to start.
obligations:
  - on: satisfaction
    require: { clause: "The diff implements the statement in general, not only for a test's inputs, and adds no unrelated feature." }
<< .Obligations >>
remedies:
  on_bound_breach: { do: revert, inform: [holder, issuer], strikes: 3 }
