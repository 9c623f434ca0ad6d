LINT_VERSION := v2.15.0
TOOLS ?= $(HOME)/.cache/ahub-tools
GOLANGCI ?= $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
PREFIX ?= /usr/local
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --always --dirty --abbrev=12 2>/dev/null)
# Nothing of the machine or the directory gets into the binary, so a commit and a Go release fix its bytes.
RELEASE = CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags '-s -w -X ahub/cmd/ahub/internal/build.version=$(VERSION)'

.PHONY: build install dist test test-clients test-install lint bench soak mutants

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/ahub ./cmd/cooperbench

install: ROOT = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install:
	$(RELEASE) -o bin/release/ahub ./cmd/ahub
	mkdir -p "$(ROOT)/bin" "$(ROOT)/share/bash-completion/completions" "$(ROOT)/share/zsh/site-functions" "$(ROOT)/share/fish/vendor_completions.d"
	install -m 755 bin/release/ahub "$(ROOT)/bin/ahub"
	bin/release/ahub completion bash >"$(ROOT)/share/bash-completion/completions/ahub"
	bin/release/ahub completion zsh >"$(ROOT)/share/zsh/site-functions/_ahub"
	bin/release/ahub completion fish >"$(ROOT)/share/fish/vendor_completions.d/ahub.fish"

# git writes the archives, since it gives each file the commit's time and no owner, on any system.
dist:
	@git rev-parse --verify --quiet HEAD >/dev/null || { echo "make dist needs a git clone; elsewhere, use make install" >&2; exit 1; }
	mkdir -p "$(DIST)"
	rm -f "$(DIST)"/ahub-*.tar.gz "$(DIST)/SHA256SUMS"
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=ahub-$(VERSION)-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch $(RELEASE) -o bin/$$platform/ahub ./cmd/ahub; \
		git -c tar.umask=022 -c core.autocrlf=false archive --prefix=$$name/ --add-file=bin/$$platform/ahub -o "$(DIST)/$$name.tar.gz" HEAD LICENSE README.md CHANGELOG.md docs; \
	done
	cd "$(DIST)" && $$(command -v sha256sum || echo shasum -a 256) ahub-*.tar.gz >SHA256SUMS

# The test cache cannot see that tests depend on the ahub binary, hence -count=1 here and below.
test:
	go test -race -count=1 -timeout 30m ./...

test-clients:
	scenarios/clients/install.sh
	go test -tags clients -count=1 -timeout 30m ./scenarios/clients ./scenarios/cockpit ./scenarios/dashboard ./scenarios/soak

test-install:
	scenarios/install/check.sh

lint: $(GOLANGCI)
	go vet -tags clients ./...
	"$(GOLANGCI)" run
	cd scenarios/bench/jetstream && go vet ./... && "$(GOLANGCI)" run

# BENCH is a regular expression that picks benchmarks by name.
bench: build
	CGO_ENABLED=0 go build -o bin/ ./scenarios/bench ./scenarios/bench/empty ./scenarios/bench/echo
	CGO_ENABLED=0 go -C scenarios/bench/jetstream build -o $(CURDIR)/bin/
	bin/bench -run '$(BENCH)'

# SOAK holds the soak's flags, such as -for 20m -peers 64.
soak:
	go test -tags clients -count=1 -timeout 0 -v ./scenarios/soak -args $(SOAK)

# MUTANT is a regular expression that picks mutants by name.
mutants:
	go run ./scenarios/mutants -run '$(MUTANT)'

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
