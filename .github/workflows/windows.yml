# Runs on real Windows what Wine fakes or lacks: file ACLs, accounts, shares, runas, the event log and PowerShell.
name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-2022, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      # A hosted runner is discarded after the job. Never set this on a machine that is kept.
      NATRON_THROWAWAY_WINDOWS: "1"
      AWS_EC2_METADATA_DISABLED: "true"
      RAPID_SEED: "1"
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Test
        # One package at a time, as they all change the same system.
        run: test/windows/packages | xargs go test -p 1 -timeout 40m -v
      - name: Install and remove the service
        if: ${{ !cancelled() }}
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          go build -o natron-minion.exe ./cmd/natron-minion
          $root = "$env:ProgramData\Natron"
          New-Item -ItemType Directory -Force "$root\conf"
          Set-Content "$root\conf\minion" 'master: 127.0.0.1'
          .\natron-minion.exe service install --start
          (Get-Service natron-minion).WaitForStatus('Running', '00:01:00')
          foreach ($item in @(Get-Item $root) + @(Get-ChildItem -Recurse $root)) {
            $allowed = (Get-Acl $item.FullName).GetAccessRules($true, $true, [Security.Principal.SecurityIdentifier]).IdentityReference.Value
            if ($allowed | Where-Object { $_ -notin 'S-1-5-18', 'S-1-5-32-544' }) { throw "$item is open to $allowed" }
          }
          .\natron-minion.exe service remove
