# Fencepost reads this file, and the writs, from the default branch.

# The label `fencepost` runs this writ. The label `fencepost:NAME` runs .github/writs/NAME.yaml.
writ: << .Name >>

# Files that a job must leave alone, beside tests, manifests and .github/.
# fenced: ["migrations/**"]

# Tests that fail for reasons of their own, and are excused.
# known_failures: [TestNeedsNetwork]
