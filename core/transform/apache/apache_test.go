package apache_test

import (
	"testing"

	"github.com/sluice/sluice/core/transform/apache"
	"github.com/sluice/sluice/core/transform/transformtest"
)

func TestExamples(t *testing.T) { transformtest.Examples(t, apache.Catalog()) }
