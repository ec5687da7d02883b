package record

// UnknownName is the name of the field that [Unknown] returns.
const UnknownName = "(unknown fields)"

var unknownSchema = &Schema{Kind: KindBytes}

// Unknown returns a field for the bytes of a message that its schema does not explain. No
// schema lists that field, so a decoder adds it only for an encoder that expects it.
func Unknown(data []byte) Field { return Field{UnknownName, Bytes(data).Conforming(unknownSchema)} }

// IsUnknown reports whether v is the value of an [Unknown] field.
func (v Value) IsUnknown() bool { return v.schema == unknownSchema }
