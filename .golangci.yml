version: "2"

run:
  build-tags: [clients]

formatters:
  enable: [gofumpt, gci]
  settings:
    gofumpt:
      module-path: ahub
    gci:
      sections: [standard, default, localmodule]

linters:
  default: standard
  enable:
    - containedctx
    - depguard
    - errorlint
    - forbidigo
    - funlen
    - gocritic
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    funlen:
      lines: 70
      statements: -1
    misspell:
      ignore-rules: [cancelled, cancelling, labelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: take the time from the step, and ask it for timers
        - pattern: ^(rand\.(Int|Uint|Float|N$|Perm|Shuffle|Read|Text)|uuid\.New).*
          msg: take ids from the step, and randomness from a seeded source
        - pattern: ^(fmt\.Print.*|print|println)$
          msg: emit an effect
    depguard:
      rules:
        protocol:
          files: ["**/protocol/**"]
          deny:
            - {pkg: ahub/actors, desc: protocol imports nothing else of ours}
            - {pkg: ahub/persistence, desc: protocol imports nothing else of ours}
            - {pkg: ahub/sim, desc: protocol imports nothing else of ours}
            - {pkg: ahub/scenarios, desc: protocol imports nothing else of ours}
            - {pkg: ahub/cmd, desc: protocol imports nothing else of ours}
        engine:
          files: ["**/actors/engine/**", "!$test"]
          list-mode: lax
          allow: [ahub/protocol, ahub/actors/msg]
          deny:
            - {pkg: ahub/, desc: the engine knows only protocol and msg}
        actors:
          files: ["**/actors/**", "!**/actors/engine/**", "!**/actors/hub/**", "!$test"]
          list-mode: strict
          allow:
            - ahub/protocol
            - ahub/actors/msg
            - ahub/actors/engine
            - ahub/actors/change
            - ahub/actors/overlap
            - github.com/aymanbagabas/go-udiff
            - github.com/bmatcuk/doublestar
            - cmp$
            - container/
            - crypto/sha256$
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - path$
            - reflect$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - time$
            - unicode
        hub:
          files: ["**/actors/hub/**", "!$test"]
          list-mode: strict
          allow: [ahub/protocol, ahub/actors, cmp$, errors$, fmt$, maps$, slices$, strings$, time$]
        persistence:
          files: ["**/persistence/**"]
          list-mode: lax
          allow: [ahub/protocol, ahub/actors/engine, ahub/persistence]
          deny:
            - {pkg: ahub/, desc: persistence knows only protocol and the engine}
        sim:
          files: ["**/sim/**", "!$test"]
          list-mode: lax
          allow: [ahub/protocol, ahub/actors, ahub/sim]
          deny:
            - {pkg: ahub/, desc: the simulator runs only actors and protocol}
        scenarios:
          files: ["**/scenarios/**"]
          deny:
            - {pkg: ahub/cmd, desc: scenarios drive the built binary}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(actors|sim)/
      - linters: [funlen]
        path: _test\.go$
