# Copy to .github/workflows/gate.yml, and store your policy: gh secret set GATE_POLICY < gate.toml
name: gate

on:
  pull_request:
    # Without `edited`, a description that changes later is never checked.
    types: [opened, edited, synchronize, reopened]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      # Name the repository that holds your copy of the gate, and pin a commit.
      - uses: your-org/gate@main
        with:
          policy: ${{ secrets.GATE_POLICY }}
          # Forks and Dependabot get no secrets. Anywhere else an empty policy is a mistake.
          require-policy: >-
            ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
          commits: true
