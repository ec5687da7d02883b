FUNCTIONS := kafka s3 http
BOOTSTRAPS := $(FUNCTIONS:%=bin/%/bootstrap)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true
# Property tests try the same cases each time. RAPID_SEED=0 tries new ones.
export RAPID_SEED ?= 1

PROFILE := testdata/bench/cpu.pprof
GO_BUILD := go build -ldflags='-s -w' -pgo=$(PROFILE)
# sluice package builds the functions from the source that the command was built from.
OWN_SOURCE := -X "github.com/sluice/sluice/localrun/internal/deploy.source=$(CURDIR)"
LAMBDA_BUILD := GOOS=linux GOARCH=arm64 $(GO_BUILD) -trimpath -tags lambda.norpc

.PHONY: build test lint race faults fuzz bench profile sam-invoke dist clean bin/sluice $(BOOTSTRAPS)

build: bin/sluice $(BOOTSTRAPS)

bin/sluice:
	go build -ldflags='-s -w $(OWN_SOURCE)' -pgo=$(PROFILE) -o $@ ./localrun/sluice

$(BOOTSTRAPS): bin/%/bootstrap:
	$(GO_BUILD) -tags lambda.norpc -o $@ ./functions/$*

# Tests run the built binaries, which Go's test cache cannot see, hence -count.
test:
	go test -count=1 -timeout 30m $(TESTFLAGS) ./...

# The linter's cache holds paths, so one shared with a checkout that has gone reports false faults.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint:
	go vet ./...
	golangci-lint run

# The packages that start goroutines or share state between them.
race:
	CGO_ENABLED=1 go test -race -count=1 -timeout 30m ./adapters/... ./core/cache ./core/geo ./core/pipeline ./core/refresh ./localrun/embedded

# The long forms of what make test runs briefly. SEED=0 takes a random one.
FOR ?= 5m
SEED ?= 0
faults:
	go test -count=1 -timeout 0 -v ./localrun/rig/faults -for $(FOR) -seed $(SEED) -invocations 10000

# Go fuzzes one target at a time. Shrinking each find would use up most of that time.
FUZZTIME ?= 30s
fuzz:
	set -e; grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' adapters core functions layers localrun | \
	while IFS=': ' read -r file _ target; do \
		echo "$$file: $$target"; \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 5x $(TESTFLAGS); \
	done

bench: build
	go run ./localrun/rig/bench $(ROUTES)

# Records the profile that guides builds. An old one is harmless, and only helps less.
profile:
	go test -trimpath ./localrun/rig/bench -run '^$$' -bench Steady -benchtime 5s -cpu 1 -cpuprofile $(CURDIR)/$(PROFILE) -o bin/bench/steady.test

# The invoke tests, in SAM's containers. It needs the SAM CLI and Docker, on Linux.
sam-invoke:
	sam build
	go test -count=1 ./localrun/internal/dev -run TestEvents/sam -v \
		-sam "$$(docker network inspect bridge --format '{{(index .IPAM.Config 0).Gateway}}')"

dist:
	rm -rf dist
	set -e; for function in $(FUNCTIONS); do \
		$(LAMBDA_BUILD) -o dist/stage/bootstrap ./functions/$$function; \
		chmod 755 dist/stage/bootstrap; \
		zip -qjX dist/function-$$function-arm64.zip dist/stage/bootstrap; \
	done
	set -e; for platform in $(PLATFORMS); do \
		export GOOS=$${platform%/*} GOARCH=$${platform#*/}; \
		name=sluice-$$GOOS-$$GOARCH; \
		$(GO_BUILD) -trimpath -buildvcs=auto -o dist/stage/$$name/ ./localrun/sluice; \
		cp LICENSE dist/stage/$$name; \
		if [ $$GOOS = windows ]; then zip -qjX dist/$$name.zip dist/stage/$$name/*; \
		else tar -czf dist/$$name.tar.gz -C dist/stage/$$name sluice LICENSE; fi; \
	done
	rm -r dist/stage
	cd dist && shasum -a 256 *.zip *.tar.gz >SHA256SUMS

clean:
	rm -rf bin dist .aws-sam

# sam build calls build-<LogicalId> for each function and layer of template.yaml, which is the
# stack of the project that sluice init writes.
build-KafkaFunction: unpack-function-kafka
build-S3Function: unpack-function-s3
build-HttpFunction: unpack-function-http
build-DatabaseLayer: unpack-layer-database

unpack-%:
	set -e; sample=$$(mktemp -d); trap 'rm -r "$$sample"' EXIT; \
	go build -ldflags='$(OWN_SOURCE)' -o "$$sample/sluice" ./localrun/sluice; \
	"$$sample/sluice" init "$$sample" >/dev/null; \
	cp localrun/internal/deploy/testdata/sample.properties "$$sample/deploy"; \
	"$$sample/sluice" package "$$sample" --env sample -o "$$sample/out" >/dev/null; \
	unzip -qo "$$sample/out/$*.zip" -d "$(ARTIFACTS_DIR)"
