name: << .Title >> for Fencepost
description: A maintainer starts the job with the label fencepost:<< .Name >>.
body:
  - type: textarea
    id: statement
    attributes:
      label: What is wanted
      description: << .Prompt >>
    validations:
      required: true
  - type: input
    id: suite
    attributes:
      label: Suite
      description: The branch or pull request that holds the tests for this work. Leave it empty if they are on the default branch, or to have some drafted.
