package geolocation

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/geo"
	"github.com/sluice/sluice/core/record"
)

// A Locator turns addresses into record fields. It is not safe for concurrent use.
type Locator struct {
	wanted geo.Fields
	fields []geo.Field
	// schema has a member for each of fields, and then for the error.
	schema *record.Schema
	names  record.Names // the same
	prefix string
	finder geo.Finder
	// isBIN says that unknowns are spelt as IP2Location's transform does, and not as nulls.
	isBIN bool
	// ready has the fields for the rows that the database keeps, by their serials.
	ready *[math.MaxUint8 + 1]readyRow
}

type readyRow struct {
	row        *geo.Row
	withSchema bool
	fields     []record.Field
}

// NewLocator returns a locator of the named fields, or of all that db has if there are no names.
// The fields that it makes are called by their names after prefix.
func NewLocator(db geo.Database, names []string, prefix string) (Locator, error) {
	wanted, err := geo.ParseFields(names)
	if err = cmp.Or(err, geo.Require(db, wanted)); err != nil {
		return Locator{}, err
	}
	wanted = cmp.Or(wanted, db.Fields())
	l := Locator{wanted: wanted, fields: slices.Collect(wanted.All()), prefix: prefix, finder: db.NewFinder(wanted)}
	_, l.isBIN = db.(*geo.DB)
	l.schema = &record.Schema{Kind: record.KindObject, Optional: true}
	add := func(name string, kind record.Kind) {
		member := record.SchemaField{Name: prefix + name, Schema: record.Optional(kind)}
		l.schema.Fields, l.names = append(l.schema.Fields, member), append(l.names, record.NewName(member.Name))
	}
	for _, f := range l.fields {
		switch {
		case f.IsNumber():
			add(f.String(), record.KindFloat32)
		case f == geo.AccuracyRadius:
			add(f.String(), record.KindInt32)
		default:
			add(f.String(), record.KindString)
		}
	}
	add("error", record.KindString)
	return l, nil
}

// Room returns the most fields that [Locator.Append] adds.
func (l *Locator) Room() int { return len(l.schema.Fields) }

// Append adds to dst the fields for address, or an error field if it cannot be looked up, and
// reports whether the database knows it. Where the fields are to have schemas it adds them all, as
// nulls if need be, so that every record has one shape. Any error is an outage.
func (l *Locator) Append(
	a *record.Arena, dst []record.Field, address record.Value, withSchema bool,
) (_ []record.Field, found bool, err error) {
	row, problem, err := l.lookUp(a, address)
	if err != nil {
		return nil, false, record.Outage(err)
	}
	if row != nil && row.Serial != 0 {
		return append(dst, l.fieldsOfKept(a, row, withSchema)...), row.Found(), nil
	}
	return l.appendRow(a, dst, row, problem, withSchema), row != nil && row.Found(), nil
}

func (l *Locator) fieldsOfKept(a *record.Arena, row *geo.Row, withSchema bool) []record.Field {
	if l.ready == nil {
		l.ready = new([math.MaxUint8 + 1]readyRow)
	}
	ready := &l.ready[row.Serial]
	if ready.row != row || ready.withSchema != withSchema {
		*ready = readyRow{row, withSchema, l.appendRow(a, nil, row, "", withSchema)}
	}
	return ready.fields
}

// appendRow is [Locator.Append] for a row, or else for the problem that there is none.
func (l *Locator) appendRow(
	a *record.Arena, dst []record.Field, row *geo.Row, problem string, withSchema bool,
) []record.Field {
	for i, member := range l.schema.Fields {
		var v record.Value
		switch isError := i == len(l.fields); {
		case row != nil && !isError:
			v = l.valueOf(a, row, l.fields[i])
		case row == nil && isError:
			v = record.String(problem)
		case !withSchema:
			continue
		}
		if withSchema {
			v = v.WithSchema(member.Schema)
		}
		dst = append(dst, record.Field{Name: l.names[i].String(), Value: v})
	}
	return dst
}

// makes reports whether name is that of a field that the locator can add.
func (l *Locator) makes(name string) bool {
	return strings.HasPrefix(name, l.prefix) &&
		slices.ContainsFunc(l.schema.Fields, func(m record.SchemaField) bool { return m.Name == name })
}

// lookUp returns the row for address, or else what the vendor's transform says is wrong with it.
func (l *Locator) lookUp(a *record.Arena, address record.Value) (row *geo.Row, problem string, err error) {
	text, isText := textOf(a, address)
	addr, err := geo.ParseAddress(text)
	if err != nil {
		if isText && errors.Is(err, geo.ErrBlankAddress) {
			return nil, "IP address cannot be blank.", nil
		}
		return nil, "Invalid IP address.", nil // the vendor's transform reports it in a field
	}
	switch row, err = l.finder.Lookup(addr); {
	case err == nil || !errors.Is(err, geo.ErrNoIPv6):
		return row, "", err
	case l.isBIN:
		return nil, "This BIN does not contain IPv6 data.", nil
	}
	return nil, "This database does not contain IPv6 data.", nil
}

// textOf returns the text of address. An array of addresses is a list, as X-Forwarded-For is.
func textOf(a *record.Arena, address record.Value) (text string, isText bool) {
	switch address.Kind() {
	case record.KindNull, record.KindString, record.KindBytes:
		return address.Text(), true
	case record.KindArray:
		list := a.Buffer()
		for _, item := range address.Items() {
			list = append(append(list, item.Text()...), ',')
		}
		return a.KeepText(list), true
	}
	return "", false
}

func (l *Locator) valueOf(a *record.Arena, row *geo.Row, f geo.Field) record.Value {
	switch text := row.Text[f]; {
	case f.IsNumber():
		if n, known := row.Number(f); known {
			return record.Float32(n)
		}
	case !l.isBIN && (text == "" || !row.Found()):
	case f == geo.AccuracyRadius:
		kilometres, _ := strconv.ParseInt(text, 10, 32)
		return record.Int(record.KindInt32, kilometres)
	case row.Serial != 0:
		return record.Constant(text)
	default:
		return record.String(record.TextOf(append(a.Bytes(len(text)), text...)))
	}
	return record.Null(nil)
}
