FUNCTIONS := kafka s3 http
BOOTSTRAPS := $(FUNCTIONS:%=bin/%/bootstrap)

export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build test lint bench clean bin/sluice $(BOOTSTRAPS)

build: bin/sluice $(BOOTSTRAPS)

bin/sluice:
	go build -ldflags='-s -w' -o $@ ./localrun/sluice

$(BOOTSTRAPS): bin/%/bootstrap:
	go build -ldflags='-s -w' -tags lambda.norpc -o $@ ./functions/$*

# Tests run the built binaries, which Go's test cache cannot see, hence -count.
test: build
	go test -count=1 ./...

lint:
	go vet ./...
	golangci-lint run

bench: build
	go run ./localrun/bench $(ROUTES)

clean:
	rm -rf bin dist .aws-sam
