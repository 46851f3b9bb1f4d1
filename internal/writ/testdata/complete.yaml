writ: bug-fixer
holder: default
mandate: "The failing test {failing_test} passes without breaking other tests."

grants:
  - read:  { paths: ["**/*"] }
  - shell: { commands: ["pytest *", "git diff"] }
  - edit:  { paths: ["src/**"] }
  - open_pr: { requires: assent }

bounds:
  iterations: 40
  cost: $2.50
  wall_clock: 20m
  edits: { max_files: 5, max_changed_lines: 200 }

invariants:
  - { layer: letter, no_edits_outside: ["src/**"] }
  - { layer: judgment, clause: "Changes stay minimal.", checkpoint: each_edit }

obligations:
  - { on: satisfaction, require: { run: "pytest -x -q", exit: 0 } }

satisfaction:
  all:
    - { layer: letter, run: "pytest {failing_test} -x -q", exit: 0 }
    - { layer: judgment, clause: "The diff addresses the cause, not the symptom." }

remedies:
  on_bound_breach: { do: halt, inform: issuer }
  on_invariant_breach: { do: revert, inform: holder, strikes: 3 }
