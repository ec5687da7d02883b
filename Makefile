FUNCTIONS := kafka s3 http
BOOTSTRAPS := $(FUNCTIONS:%=bin/%/bootstrap)

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build test lint race bench clean bin/sluice $(BOOTSTRAPS)

build: bin/sluice $(BOOTSTRAPS)

bin/sluice:
	go build -ldflags='-s -w' -o $@ ./localrun/sluice

$(BOOTSTRAPS): bin/%/bootstrap:
	go build -ldflags='-s -w' -tags lambda.norpc -o $@ ./functions/$*

# Tests run the built binaries, which Go's test cache cannot see, hence -count.
test: build
	go test -count=1 $(TESTFLAGS) ./...

lint:
	go vet ./...
	golangci-lint run

# The packages that start goroutines or share state between them.
race: build
	CGO_ENABLED=1 go test -race -count=1 -timeout 30m ./adapters/... ./core/cache ./core/ordered ./core/pipeline ./localrun/embedded

bench: build
	go run ./localrun/bench $(ROUTES)

clean:
	rm -rf bin dist .aws-sam
