name: Fencepost
description: Passes a pull request only if its tests are untouched and pass, its package builds, and each blanked script is noticed.

inputs:
  suite:
    description: Whose tests judge the work. With `base`, a pull request may not change them. With `pull-request`, it brings its own.
    default: base
  writ:
    description: The path of a writ to hold the pull request to as well. It is read from the base.
    default: ""

# Values reach the scripts as variables, never as part of a command.
runs:
  using: composite
  steps:
    - name: Install Fencepost
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
    - name: Check the pull request
      shell: bash
      env:
        SUITE: ${{ inputs.suite }}
        WRIT: ${{ inputs.writ }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/check"'

branding:
  icon: check-square
  color: green
