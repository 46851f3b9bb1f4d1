name: Work for Fencepost
description: A change that a suite of tests can judge
body:
  - type: textarea
    id: statement
    attributes:
      label: What is wanted
      description: Say it in words that the tests can be read against.
    validations:
      required: true
  - type: input
    id: suite
    attributes:
      label: Suite
      description: The branch or pull request that holds the failing tests. Leave it empty if they are on the default branch, or to have some drafted.
