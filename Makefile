LINT_VERSION := v2.15.0
TOOLS ?= $(HOME)/.cache/ahub-tools
GOLANGCI ?= $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build test test-clients lint bench mutants

build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/ahub ./cmd/cooperbench

# The test cache cannot see that tests depend on the ahub binary, hence -count=1 here and below.
test:
	go test -race -count=1 -timeout 30m ./...

test-clients:
	scenarios/clients/install.sh
	go test -tags clients -count=1 -timeout 20m ./scenarios/clients ./scenarios/cockpit ./scenarios/dashboard

lint: $(GOLANGCI)
	go vet -tags clients ./...
	"$(GOLANGCI)" run
	cd scenarios/bench/jetstream && go vet ./... && "$(GOLANGCI)" run

# BENCH is a regular expression that picks benchmarks by name.
bench: build
	CGO_ENABLED=0 go build -o bin/ ./scenarios/bench ./scenarios/bench/empty ./scenarios/bench/echo
	CGO_ENABLED=0 go -C scenarios/bench/jetstream build -o $(CURDIR)/bin/
	bin/bench -run '$(BENCH)'

# MUTANT is a regular expression that picks mutants by name.
mutants:
	go run ./scenarios/mutants -run '$(MUTANT)'

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
