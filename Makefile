LINT_VERSION := v2.15.0
TOOLS ?= $(HOME)/.cache/ahub-tools
LINT ?= $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint

.PHONY: build test test-clients lint

build:
	CGO_ENABLED=0 go build -o bin/ahub ./cmd/ahub

test:
	go test -race ./...

# The test cache cannot see that these tests depend on the ahub binary, hence -count=1.
test-clients:
	scenarios/clients/install.sh
	go test -tags clients -count=1 -timeout 20m ./scenarios/clients

lint: $(LINT)
	go vet -tags clients ./...
	"$(LINT)" run

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
