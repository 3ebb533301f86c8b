version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    depguard:
      rules:
        replaced-packages:
          files: ["!${base-path}/test/**"]
          deny:
            - {pkg: github.com/openshift/library-go/pkg/operator/staticpod, desc: Keelson replaces it}
            - {pkg: github.com/openshift/library-go/pkg/operator/revisioncontroller, desc: Keelson replaces it}
        test-code:
          files: ["!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: github.com/keelson-project/keelson/test/, desc: only tests may import it}
        # Imports point one way: cmd, staticpod, the controllers, then status and api.
        controllers:
          files: ["${base-path}/controllers/**", "${base-path}/guard/**", "${base-path}/installer/**", "${base-path}/revision/**"]
          deny:
            - {pkg: github.com/keelson-project/keelson/staticpod, desc: staticpod wires the controllers}
            - {pkg: github.com/keelson-project/keelson/node/, desc: controllers and nodes agree through api alone}
        order-of-controllers:
          files: ["${base-path}/controllers/loop/**", "${base-path}/controllers/operand/**"]
          deny:
            - {pkg: github.com/keelson-project/keelson/controllers$, desc: &shared what controllers share knows none of them}
            - {pkg: github.com/keelson-project/keelson/guard, desc: *shared}
            - {pkg: github.com/keelson-project/keelson/installer, desc: *shared}
            - {pkg: github.com/keelson-project/keelson/revision, desc: *shared}
        pure-planner:
          files: ["${base-path}/installer/plan/**"]
          deny:
            - {pkg: k8s.io/client-go, desc: &pure the planner does no I/O}
            - {pkg: github.com/keelson-project/keelson/controllers, desc: *pure}
        programs:
          files: ["!${base-path}/cmd/**", "!${base-path}/internal/plugin/**", "!${base-path}/test/**", "!$test"]
          deny:
            - {pkg: github.com/keelson-project/keelson/internal/plugin, desc: &program only its command imports a program}
            - {pkg: github.com/keelson-project/keelson/internal/setoperator, desc: *program}
        below-the-controllers:
          files: ["${base-path}/api/**", "${base-path}/node/**", "${base-path}/status/**", "${base-path}/internal/{content,plugin,podset}/**"]
          deny:
            - {pkg: github.com/keelson-project/keelson/staticpod, desc: &upward imports point away from the controllers}
            - {pkg: github.com/keelson-project/keelson/controllers, desc: *upward}
            - {pkg: github.com/keelson-project/keelson/guard, desc: *upward}
            - {pkg: github.com/keelson-project/keelson/installer, desc: *upward}
            - {pkg: github.com/keelson-project/keelson/revision, desc: *upward}
        leaves:
          files: ["${base-path}/api/**", "${base-path}/status/**", "${base-path}/internal/{content,plugin,podset}/**"]
          deny:
            - {pkg: github.com/keelson-project/keelson/node/, desc: only a node runs it}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allow-types-before: "*testing.T,testing.TB"}]
        - name: error-return
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
        - name: file-length-limit
          arguments: [{max: 400}]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
