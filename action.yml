name: gate
description: Raise an alarm when a pull request holds codenames, private facts or drafting residue.
branding:
  icon: shield
  color: blue

inputs:
  policy:
    description: The text of a gate.toml. Take it from a secret, since a committed list publishes every codename.
    default: ""
  require-policy:
    description: Fail when the policy is empty, instead of warning and running only the built-in rules.
    default: "false"
  to:
    description: The reader. By default it is the audience that claims this repository, or else the public.
    default: ""
  strict:
    description: Fail on what would only be flagged.
    default: "false"
  commits:
    description: Also check each commit's message and added lines. This needs a checkout with fetch-depth 0.
    default: "false"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install the gate from this action's own checkout
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps Python from importing a module of the pull request's.
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/gate"
        "$RUNNER_TEMP/gate/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    # The text is read from the event file. In an expression it would be run as shell code, or echoed in the log.
    - name: Check
      shell: bash
      env:
        POLICY: ${{ inputs.policy }}
        REQUIRE_POLICY: ${{ inputs.require-policy }}
        TO: ${{ inputs.to }}
        STRICT: ${{ inputs.strict }}
        COMMITS: ${{ inputs.commits }}
        BASE: ${{ github.event.pull_request.base.sha }}
        HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        umask 077
        folder=$(mktemp -d "$RUNNER_TEMP/gate-policy.XXXXXX")
        trap 'rm -rf "$folder"' EXIT
        export XDG_CACHE_HOME="$folder/cache" # it holds the terms too
        if [[ ! "$POLICY" =~ [^[:space:]] ]]; then
          cause="The policy is empty. Pull requests from forks and from Dependabot get no secrets."
          if [ "$REQUIRE_POLICY" != false ]; then
            echo "::error title=gate%3A could not check::$cause Elsewhere, check the secret's name."
            exit 2
          fi
          echo "::warning title=gate%3A no policy::$cause Only the built-in rules ran, so no private term was checked."
          POLICY="version = 1"
          TO=public
        fi
        # A named policy is used alone, so a gate.toml in the pull request changes nothing.
        printf '%s\n' "$POLICY" > "$folder/gate.toml"
        flags=(--policy "$folder/gate.toml" --format github --to "${TO:-$GITHUB_SERVER_URL/$GITHUB_REPOSITORY}")
        [ "$STRICT" = false ] || flags+=(--strict)
        text=0 commits=0
        "$RUNNER_TEMP/gate/bin/gate" pr --event "$GITHUB_EVENT_PATH" "${flags[@]}" || text=$?
        if [ "$COMMITS" != false ] && [ -n "$HEAD" ]; then
          "$RUNNER_TEMP/gate/bin/gate" check --range "$BASE..$HEAD" "${flags[@]}" || commits=$?
        fi
        exit $((text > commits ? text : commits))
