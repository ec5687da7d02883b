// Sluice is the command with one more transform.
package main

import (
	"github.com/sluice/sluice/core/transform/standard"
	"github.com/sluice/sluice/localrun/cli"
	"github.com/sluice/sluice/localrun/example/redact"
)

func main() { cli.Main(standard.Catalog(redact.Email)) }
