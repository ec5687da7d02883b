package debezium

import "github.com/sluice/sluice/core/record"

func headerValue(a *record.Arena, v record.Value) []byte {
	if v.IsNull() {
		return nil
	}
	return a.Keep(record.AppendText(a.Buffer(), v))
}
