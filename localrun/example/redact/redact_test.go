package redact

import (
	"testing"

	"github.com/sluice/sluice/core/transform/transformtest"
)

func TestEmail(t *testing.T) { transformtest.Run(t, Email, Email.Examples...) }
