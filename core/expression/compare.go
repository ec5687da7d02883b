package expression

import (
	"cmp"
	"math"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/sluice/sluice/core/record"
)

// outcome is one or more of the ways in which two values can stand. NaN stands in none.
type outcome uint8

const (
	less outcome = 1 << iota
	same
	greater
)

func outcomeOf(sign int) outcome { return 1 << (sign + 1) }

var orderings = map[string]outcome{
	operators.Less: less, operators.LessEquals: less | same,
	operators.Greater: greater, operators.GreaterEquals: greater | same,
}

const orderedTypes = numberType | boolType | stringType | bytesType | timestampType | durationType

// canOrder reports whether any of the types a can be ordered against any of b.
func canOrder(a, b typeSet) bool {
	return a&b&orderedTypes != 0 || a&numberType != 0 && b&numberType != 0
}

func isPlainInt(v record.Value) bool { return v.Kind() == record.KindInt64 && v.Schema() == nil }

func (c *compiler) ordering(e ast.Expr, holds outcome, order func(s *Scope, a, b record.Value) (outcome, error)) node {
	at, left, right := c.site(e), c.compile(e.AsCall().Args()[0]), c.compile(e.AsCall().Args()[1])
	return node{
		eval: func(s *Scope) (record.Value, error) {
			a, err := left.eval(s)
			if err != nil {
				return a, err
			}
			b, err := right.eval(s)
			if err != nil {
				return b, err
			}
			if isPlainInt(a) && isPlainInt(b) {
				return record.Bool(outcomeOf(cmp.Compare(a.Int(), b.Int()))&holds != 0), nil
			}
			stand, err := order(s, a, b)
			return at.result(record.Bool(stand&holds != 0), err)
		},
		typed: func(t *typing) *record.Schema {
			a, b := typesOf(left.typed(t)), typesOf(right.typed(t))
			if a != anyType && b != anyType && !canOrder(a, b) {
				t.fail(at, mismatch("compare", a, b))
			}
			return schemaFor(boolType)
		},
	}
}

func (s *Scope) order(a, b record.Value) (outcome, error) {
	ta, tb := typeOf(a), typeOf(b)
	if !canOrder(ta, tb) {
		return 0, mismatch("compare", ta, tb)
	}
	switch both := ta | tb; {
	case both == intType, both == durationType:
		return outcomeOf(cmp.Compare(a.Int(), b.Int())), nil
	case both == stringType, both == bytesType:
		return outcomeOf(strings.Compare(a.Text(), b.Text())), s.spend(min(weight(a), weight(b)))
	case both == boolType:
		return outcomeOf(cmp.Compare(bit(a.Bool()), bit(b.Bool()))), nil
	case both == timestampType:
		x, err := instant(a)
		y, errOther := instant(b)
		return outcomeOf(x.Compare(y)), cmp.Or(err, errOther)
	case both&decimalType != 0 && isFinite(a) && isFinite(b):
		x, err := decimalOf(a)
		y, errOther := decimalOf(b)
		if err = cmp.Or(err, errOther, s.spend(x.weight()+y.weight())); err != nil {
			return 0, err
		}
		return outcomeOf(x.minus(y).sign()), nil
	case both&doubleType != 0:
		return orderFloats(floatOf(a), floatOf(b)), nil
	case ta == intType && a.Int() < 0:
		return less, nil
	case tb == intType && b.Int() < 0:
		return greater, nil
	default:
		return outcomeOf(cmp.Compare(uint64(a.Int()), uint64(b.Int()))), nil
	}
}

func orderFloats(x, y float64) outcome {
	if math.IsNaN(x) || math.IsNaN(y) {
		return 0
	}
	return outcomeOf(cmp.Compare(x, y))
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// confusable reports whether comparing two types is surely a mistake. CEL would call
// such values unequal, and a filter on a CSV file would then drop every row in silence.
func confusable(a, b typeSet) bool {
	group := func(t typeSet) typeSet {
		if t.within(numberType) {
			return intType
		}
		return t
	}
	a, b = group(a), group(b)
	return a != b && (a | b).within(intType|stringType|timestampType)
}

// confusion returns the error for two values that are [confusable], or that are a boolean and its spelling.
func confusion(a, b record.Value) error {
	ta, tb := typeOf(a), typeOf(b)
	if confusable(ta, tb) || ta|tb == stringType|boolType && (spellsBool(a) || spellsBool(b)) {
		return mismatch("compare", ta, tb)
	}
	return nil
}

func spellsBool(v record.Value) bool {
	return strings.EqualFold(v.Text(), "true") || strings.EqualFold(v.Text(), "false")
}

// areShortStrings reports whether a and b can be compared as they are, and at no cost worth counting.
func areShortStrings(a, b record.Value) bool {
	const short = 256
	return typeOf(a) == stringType && typeOf(b) == stringType && len(b.Text()) < short
}

func (c *compiler) equality(e ast.Expr, want bool) node {
	at, left, right := c.site(e), c.compile(e.AsCall().Args()[0]), c.compile(e.AsCall().Args()[1])
	return node{
		eval: func(s *Scope) (record.Value, error) {
			a, err := left.eval(s)
			if err != nil {
				return a, err
			}
			b, err := right.eval(s)
			if err != nil {
				return b, err
			}
			if areShortStrings(a, b) {
				return record.Bool((a.Text() == b.Text()) == want), nil
			}
			equal, err := s.equal(a, b)
			if !equal && err == nil {
				err = confusion(a, b)
			}
			if err == nil && c.source.Dialect == JavaScript {
				err = refuseCoercion(typeOf(a), typeOf(b))
			}
			return at.result(record.Bool(equal == want), err)
		},
		typed: func(t *typing) *record.Schema {
			if a, b := typesOf(left.typed(t)), typesOf(right.typed(t)); confusable(a, b) {
				t.fail(at, mismatch("compare", a, b))
			}
			return schemaFor(boolType)
		},
	}
}

func (s *Scope) equal(a, b record.Value) (bool, error) {
	switch ta, tb := typeOf(a), typeOf(b); {
	case ta|tb == intType:
		return a.Int() == b.Int(), nil
	case canOrder(ta, tb):
		stand, err := s.order(a, b)
		return stand == same, err
	case ta != tb || length(a) != length(b):
		return false, nil
	case ta != listType && ta != mapType:
		return a.Text() == b.Text(), nil
	}
	for i := range length(a) {
		key, item := entry(a, i)
		j, err := i, s.spend(1)
		if err == nil && typeOf(a) == mapType {
			j, err = s.position(b, key)
		}
		if j < 0 || err != nil {
			return false, err
		}
		_, other := entry(b, j)
		if equal, err := s.equal(item, other); !equal || err != nil {
			return false, err
		}
	}
	return true, nil
}

// position returns where v first is among a list's items or a map's keys, or -1.
func (s *Scope) position(all, v record.Value) (int, error) {
	if err := s.spend(length(all)); err != nil {
		return -1, err
	}
	for i := range length(all) {
		item := element(all, i)
		if areShortStrings(v, item) {
			if v.Text() == item.Text() {
				return i, nil
			}
		} else if equal, err := s.equal(v, item); equal || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// search is position, but fails if v is [confusable] with all that it is compared with.
func (s *Scope) search(all, v record.Value) (int, error) {
	found, err := s.position(all, v)
	if found >= 0 || err != nil || length(all) == 0 {
		return found, err
	}
	for i := range length(all) {
		if !confusable(typeOf(v), typeOf(element(all, i))) {
			return -1, nil
		}
	}
	return -1, mismatch("compare", typeOf(v), typeOf(element(all, 0)))
}

func (c *compiler) membership(e ast.Expr, item, among node) node {
	at := c.site(e)
	return node{
		eval: func(s *Scope) (record.Value, error) {
			v, all, err := s.evalBoth(item, among)
			if err != nil {
				return v, err
			}
			switch t := typeOf(all); t {
			case listType:
				i, err := s.search(all, v)
				return at.result(record.Bool(i >= 0), err)
			case mapType:
				_, found, err := s.lookUp(all, v)
				return at.result(record.Bool(found), err)
			default:
				return v, at.blame(wrongType(listType|mapType, t))
			}
		},
		typed: func(t *typing) *record.Schema {
			item.typed(t)
			t.expect(at, among.typed(t), listType|mapType)
			return schemaFor(boolType)
		},
	}
}
