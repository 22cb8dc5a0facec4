# Each hook asks git itself what is being sent, so none takes file names but the message's.
# `verbose` shows flags, which the framework would hide since they pass.
- id: gate-pre-commit
  name: gate (staged changes)
  description: Stop codenames, private facts and secrets in added lines and new paths.
  entry: gate hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: gate-commit-msg
  name: gate (commit message)
  description: Check the message that git will store.
  entry: gate hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
- id: gate-pre-push
  name: gate (push)
  description: Check the commits of the first pushed ref that the remote does not have yet.
  entry: gate hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0
