version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
