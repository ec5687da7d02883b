package record

import "time"

// Day is the unit of a date.
const Day = 24 * time.Hour

// TimeUnit says what a whole number counts. As the Origin of a schema, it keeps
// the unit of a time whose schema no longer has the name that gave it.
type TimeUnit struct {
	Length time.Duration // 0 if the number is no time
	// Of is KindDate, KindTime or KindTimestamp.
	Of Kind
}

// Admits implements [Origin].
func (TimeUnit) Admits(Value) bool { return true }

// TimeUnit returns u's fields. The Origin of any format can state a unit with such a method.
func (u TimeUnit) TimeUnit() (time.Duration, Kind) { return u.Length, u.Of }

// UnitOf returns the unit of a date, time or timestamp, or of an integer whose
// schema says that it is one, as Debezium's, Avro's and Parquet's do.
func UnitOf(v Value) TimeUnit {
	switch kind := v.Kind(); {
	case kind == KindDate:
		return TimeUnit{Day, kind}
	case kind.IsTemporal():
		return TimeUnit{time.Millisecond, kind}
	case !kind.IsInt() || v.schema == nil:
		return TimeUnit{}
	default:
		return v.schema.TimeUnit()
	}
}

// TimeUnit is [UnitOf] for the values of s.
func (s *Schema) TimeUnit() TimeUnit {
	switch s.Name {
	case DateName, "io.debezium.time.Date":
		return TimeUnit{Day, KindDate}
	case TimeName, "io.debezium.time.Time":
		return TimeUnit{time.Millisecond, KindTime}
	case "io.debezium.time.MicroTime":
		return TimeUnit{time.Microsecond, KindTime}
	case "io.debezium.time.NanoTime":
		return TimeUnit{time.Nanosecond, KindTime}
	case TimestampName, "io.debezium.time.Timestamp":
		return TimeUnit{time.Millisecond, KindTimestamp}
	case "io.debezium.time.MicroTimestamp":
		return TimeUnit{time.Microsecond, KindTimestamp}
	case "io.debezium.time.NanoTimestamp":
		return TimeUnit{time.Nanosecond, KindTimestamp}
	}
	var u TimeUnit
	if origin, ok := s.Origin.(interface{ TimeUnit() (time.Duration, Kind) }); ok {
		u.Length, u.Of = origin.TimeUnit()
	}
	return u
}

// Time returns the instant that is n units after the start of 1970, in UTC.
func (u TimeUnit) Time(n int64) time.Time {
	if u.Length >= time.Second {
		return time.Unix(n*int64(u.Length/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / u.Length)
	return time.Unix(n/perSecond, n%perSecond*int64(u.Length)).UTC()
}

// TimeOf returns the instant of a value that has a unit. A time of day is on 1 January 1970.
func TimeOf(v Value) (_ time.Time, ok bool) {
	u := UnitOf(v)
	if u.Length == 0 {
		return time.Time{}, false
	}
	return u.Time(v.Int()).Add(time.Duration(v.Nanos())), true
}

// NanosParam is in the schema of a time or a timestamp whose values may have [Value.Nanos].
var NanosParam = Param{"sluice.precision", "nanoseconds"}

// HasNanos reports whether s has [NanosParam].
func (s *Schema) HasNanos() bool {
	return s != nil && s.Kind.IsTemporal() && s.Param(NanosParam.Name) == NanosParam.Value
}

// Instant returns a time or a timestamp that keeps the nanoseconds of t.
func Instant(k Kind, t time.Time) Value {
	v := Int(k, t.UnixMilli())
	v.meta |= uint64(t.Nanosecond()%1e6) << lengthShift
	return v
}

// Nanos returns how far an [Instant] is past its millisecond, and 0 for any other value.
func (v Value) Nanos() int64 {
	if !v.Kind().IsTemporal() {
		return 0
	}
	return int64(v.meta >> lengthShift)
}

// UnixNano returns a time or a timestamp in nanoseconds, if an int64 holds that: from 1677 to 2262.
func (v Value) UnixNano() (n int64, ok bool) {
	t, _ := TimeOf(v)
	return t.UnixNano(), time.Unix(0, t.UnixNano()).Equal(t)
}
