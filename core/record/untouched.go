package record

import "unsafe"

// AsMember is for a JSON parser, and marks a value that it read after a member's
// name. See [Untouched].
func (v Value) AsMember() Value {
	if v.meta&(flagPlain|flagLiteral) != 0 {
		v.meta |= flagMember
	}
	return v
}

// Untouched returns the JSON that the first count of fields were read from, so
// that they can be copied out as they came in. The count is 0 unless the first is
// a string without escapes or a number, with no white space around its colon.
//
// Nothing has to track edits: names and values borrow the document, so those
// that still lie side by side in it are untouched.
func Untouched(fields []Field) (text string, count int) {
	const colon, comma = uintptr(len(`":`)), uintptr(len(`,"`))
	var end uintptr
	for ; count < len(fields); count++ {
		f := &fields[count]
		name, value := unsafe.Pointer(unsafe.StringData(f.Name)), uintptr(f.Value.data)
		quote := uintptr(f.Value.meta / flagPlain & 1)
		if f.Value.meta&flagMember == 0 || uintptr(name)+uintptr(len(f.Name))+colon+quote != value {
			break
		}
		// A name can also be cut short at its start.
		if count == 0 && *(*byte)(unsafe.Add(name, -1)) != '"' || count > 0 && uintptr(name) != end+comma {
			break
		}
		end = value + uintptr(f.Value.meta>>lengthShift) + quote
	}
	if count == 0 {
		return "", 0
	}
	start := unsafe.Add(unsafe.Pointer(unsafe.StringData(fields[0].Name)), -1)
	return unsafe.String((*byte)(start), end-uintptr(start)), count
}
