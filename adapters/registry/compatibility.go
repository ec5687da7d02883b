package registry

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sluice/sluice/core/codec/wire"
)

// Judge says why a compatibility level of either registry refuses a schema after an earlier one, or returns nil.
func Judge(level string, proposed, earlier *wire.Schema, canRead func(reader, writer *wire.Schema) error) error {
	direction, _, _ := strings.Cut(level, "_")
	if direction == "DISABLED" {
		return errors.New("its compatibility is DISABLED, which allows no new version")
	}
	if direction == "BACKWARD" || direction == "FULL" {
		if err := canRead(proposed, earlier); err != nil {
			return fmt.Errorf("the new schema cannot read the earlier one's data, as %s compatibility asks: %w",
				level, err)
		}
	}
	if direction == "FORWARD" || direction == "FULL" {
		if err := canRead(earlier, proposed); err != nil {
			return fmt.Errorf("the earlier schema cannot read the new one's data, as %s compatibility asks: %w",
				level, err)
		}
	}
	return nil
}
