writ: refactor
mandate: The code has the structure that the statement describes, and behaves as it did before.

grants:
  # With no `read` or `edit` grant, the holder may change any file that is not fenced.
  - shell: { commands: ["*"] }
  - open_pr: {}

bounds:
  iterations: 10
  cost: $5.00
  wall_clock: 30m
  edits: { max_files: 40, max_changed_lines: 2000 }

obligations:
  - on: satisfaction
    require: { clause: "The diff changes no behaviour that a user or a caller can see, beyond what the statement asks for." }
<< .Obligations >>
# The suite is green before a refactoring and after it, so this is the proof that the work was done.
satisfaction:
  all:
    - { clause: "The diff makes all of the change in structure that the statement asks for." }

remedies:
  on_bound_breach: { do: revert, inform: [holder, issuer], strikes: 3 }
