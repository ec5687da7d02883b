package expression

import "fmt"

const guardNull = "give a default with coalesce(), or test for null first"

const convertText = "convert the text with int(), double() or decimal()"

// mismatch is the error for two operands that do not go together.
func mismatch(verb string, a, b typeSet) error {
	err := fmt.Errorf("cannot %s %s and %s", verb, a, b)
	switch both := a | b; {
	case both&nullType != 0:
		return fmt.Errorf("%w; %s", err, guardNull)
	case both&stringType != 0 && both&numberType != 0:
		return fmt.Errorf("%w; %s, or the number with string()", err, convertText)
	case both == stringType|boolType:
		return fmt.Errorf("%w; convert the text with bool()", err)
	case both == stringType|timestampType:
		return fmt.Errorf("%w; convert the text with timestamp() or parseTime()", err)
	case both&timestampType != 0 && both&numberType != 0:
		return fmt.Errorf("%w; convert the number with fromEpochMillis() or duration()", err)
	default:
		return err
	}
}

func wrongType(want, got typeSet) error {
	err := fmt.Errorf("needs %s, but got %s", want, got)
	switch {
	case got == nullType:
		return fmt.Errorf("%w; %s", err, guardNull)
	case got == stringType && want&numberType != 0:
		return fmt.Errorf("%w; %s", err, convertText)
	case got == stringType && want&(boolType|timestampType|bytesType) != 0:
		return fmt.Errorf("%w; convert it with %s()", err, want&(boolType|timestampType|bytesType))
	case got&numberType != 0 && want&stringType != 0:
		return fmt.Errorf("%w; convert it with string()", err)
	default:
		return err
	}
}
