export CGO_ENABLED := 0
SHELL := bash

MODULES := $(patsubst %/go.mod,%,$(shell find . -name go.mod -not -path '*/testdata/*' -not -path './bin/*'))
# The packages whose tests start a real cluster. A machine runs one at a time.
CLUSTER_PACKAGES = go list -test -f '{{range .Deps}}{{if eq (printf "%.47s" .) "github.com/keelson-project/keelson/test/cluster"}}{{$$.ImportPath}}{{break}}{{end}}{{end}}' ./... | sed -n 's/\.test$$//p'
CAN_RUN_CLUSTER := $(filter Linux-0,$(shell uname)-$(shell id -u))
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo) env "PATH=$(PATH)" CGO_ENABLED=0
INSTALL := bash test/cluster/scripts/install.sh
LINT := $(or $(shell command -v golangci-lint),$(CURDIR)/bin/lint/bin/golangci-lint)
# Cached findings keep their paths, so those of a checkout that has gone lose their nolint comments.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

# each_module runs a command in every module, and fails at the end if it failed in any.
each_module = @set -o pipefail; failed=0; for module in $(MODULES); do (cd $$module && $(1)) || failed=1; done; exit $$failed

.PHONY: test test-unit test-cluster lint vet deps demo bench soak sim generate image dist
.NOTPARALLEL:

test: test-unit test-cluster

test-unit:
	$(call each_module,go list ./... | sort - <($(CLUSTER_PACKAGES)) | uniq -u | xargs -r go test $(TESTFLAGS))

ifneq ($(CAN_RUN_CLUSTER),)
test-cluster: deps
	$(call each_module,$(CLUSTER_PACKAGES) | xargs -r go test -p 1 -timeout 25m $(TESTFLAGS))
else
test-cluster:
	$(call each_module,$(CLUSTER_PACKAGES) | xargs -r go test -short $(TESTFLAGS))
	@echo "LEFT OUT: the real-cluster tests of these packages, which need Linux and root:"
	$(call each_module,$(CLUSTER_PACKAGES))
	@[ -z "$$CI" ]
endif

vet:
	$(call each_module,go vet ./...)

lint: $(LINT)
	$(call each_module,$(LINT) run --allow-serial-runners --config $(CURDIR)/.golangci.yml ./...)

$(CURDIR)/bin/lint/bin/golangci-lint:
	$(INSTALL) conda $(CURDIR)/bin/lint golangci-lint=2.12.2

deps:
	@$(AS_ROOT) $(INSTALL) cluster

demo: deps
	@$(AS_ROOT) KEEP=$(KEEP) go run ./test/demo

# benchmark runs one of those in test/bench.
benchmark = @$(AS_ROOT) go test ./test/bench -run '^$$' -bench '^Benchmark$(1)$$' -benchtime 1x -timeout 30m -v $(2) $(if $(REQUESTS),-requests) $(BENCHFLAGS)
# The oldest release that Keelson runs on, and the newest that conda-forge has.
KUBELETS := 1.21.0 1.34.3
RELEASES = $(KUBELETS:%=/opt/keelson/kubernetes-%/bin)

.PHONY: bench-operands bench-features bench-scale test-kubelets

bench: deps
	$(call benchmark,Rollout,-chart $(CURDIR)/docs/performance.svg)

bench-operands: deps
	$(call benchmark,Operands)

bench-features: deps
	$(call benchmark,Features)

bench-scale: deps
	$(call benchmark,Scale)

test-kubelets: deps $(RELEASES)
	$(call benchmark,Kubelets,-kubernetes '$(RELEASES)')

/opt/keelson/kubernetes-%/bin:
	@$(AS_ROOT) $(INSTALL) conda $(@D) kubernetes-{server,node}=$*

soak: deps
	@$(AS_ROOT) go test ./test/soak -run '^$$' -bench . -benchtime 1x -timeout 0 -v $(SOAKFLAGS)

sim:
	go test ./test/sim -run AreSafe -timeout 0 -v -runs $(or $(RUNS),1000000) -seed $(or $(SEED),0)

generate:
	cd tools && go build -o ../bin/ sigs.k8s.io/controller-tools/cmd/controller-gen ./trimcrd
	bin/controller-gen object crd:generateEmbeddedObjectMeta=true paths=./api/v1alpha1 output:crd:dir=deploy
	bin/trimcrd deploy/keelson.dev_staticpodsets.yaml

DIST ?= dist
IMAGE ?= localhost/keelson:dev
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
ARCH ?= $(shell go env GOHOSTARCH)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

LINUX_ARCHS = $(patsubst linux-%,%,$(filter linux-%,$(PLATFORMS)))
ARTEFACTS = $(LINUX_ARCHS:%=keelson-linux-%.tar.gz) $(LINUX_ARCHS:%=keelson-image-linux-%.tar) $(PLATFORMS:%=kubectl-staticpod-%.tar.gz)
# build compiles a command for a platform such as linux-amd64, into a directory of its own.
build = GOOS=$(word 1,$(subst -, ,$(2))) GOARCH=$(word 2,$(subst -, ,$(2))) go build -buildvcs=false -o bin/$(1)-$(2)/ \
	-ldflags '-s -w -X github.com/keelson-project/keelson/internal/version.Version=$(VERSION)' ./cmd/$(1)
# pack archives that directory's program with the licence, and with any further files.
pack = tar -czf "$(DIST)/$(1).tar.gz" --owner=0 --group=0 --exclude='*.go' LICENSE $(2) -C bin/$(1) $$(ls bin/$(1))

image: pack-keelson-image-linux-$(ARCH).tar

dist: $(ARTEFACTS:%=pack-%)
	cd "$(DIST)" && sha256sum $(ARTEFACTS) >SHA256SUMS

# No file has these rules' names, so they always run.
build-keelson-%:
	@mkdir -p "$(DIST)"
	$(call build,keelson,$*)

pack-keelson-linux-%.tar.gz: build-keelson-linux-%
	$(call pack,keelson-linux-$*,deploy)

pack-keelson-image-linux-%.tar: build-keelson-linux-%
	go build -C tools -buildvcs=false -o ../bin/ ./image
	bin/image bin/keelson-linux-$*/keelson $* '$(IMAGE)' "$(DIST)/keelson-image-linux-$*.tar"

pack-kubectl-staticpod-%.tar.gz:
	@mkdir -p "$(DIST)"
	$(call build,kubectl-staticpod,$*)
	$(call pack,kubectl-staticpod-$*)
