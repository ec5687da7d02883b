package expression

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"

	"github.com/sluice/sluice/core/config"
	"github.com/sluice/sluice/core/record"
)

var (
	errIntoNull   = errors.New("selects into a null; " + guardNull)
	errOutOfRange = errors.New("the list has no item at that position; test its size(), or use coalesce()")
	errFraction   = errors.New("a position in a list must be a whole number")
)

// accessParts takes a.b, a[b], a.?b or a[?b] apart. For a.b, the key is nil.
func accessParts(e ast.Expr) (operand, key ast.Expr, optional, ok bool) {
	if e.Kind() == ast.SelectKind {
		return e.AsSelect().Operand(), nil, false, true
	}
	if e.Kind() == ast.CallKind {
		switch name, args := e.AsCall().FunctionName(), e.AsCall().Args(); name {
		case operators.Index, operators.OptIndex, operators.OptSelect:
			return args[0], args[1], name != operators.Index, true
		}
	}
	return nil, nil, false, false
}

// followsOptional reports whether a chain of accesses has a ? in it, after which nothing need be there.
func followsOptional(e ast.Expr) bool {
	operand, _, optional, ok := accessParts(e)
	return ok && (optional || followsOptional(operand))
}

// lenient compiles e so that a chain of accesses gives null where anything on its way is null or absent.
func (c *compiler) lenient(e ast.Expr) node {
	if _, _, _, ok := accessParts(e); ok {
		c.nodes++
		return c.access(e, true)
	}
	return c.compile(e)
}

func (c *compiler) access(e ast.Expr, lenient bool) node {
	if t, found := typeNamed(dottedName(e)); found {
		return constant(t)
	}
	from, key := c.accessOperands(e, lenient)
	return c.member(e, from, key, lenient || followsOptional(e))
}

func (c *compiler) accessOperands(e ast.Expr, lenient bool) (from, key node) {
	operand, index, _, _ := accessParts(e)
	if lenient {
		from = c.lenient(operand)
	} else {
		from = c.compile(operand)
	}
	if index == nil {
		return from, constant(record.String(e.AsSelect().FieldName()))
	}
	return from, c.compile(index)
}

// dottedName returns the text of a name such as math.abs, or "" if e is anything else.
func dottedName(e ast.Expr) string {
	if e.Kind() == ast.IdentKind {
		return e.AsIdent()
	}
	if e.Kind() == ast.SelectKind {
		if start := dottedName(e.AsSelect().Operand()); start != "" {
			return start + "." + e.AsSelect().FieldName()
		}
	}
	return ""
}

func (c *compiler) member(e ast.Expr, from, key node, lenient bool) node {
	at := c.site(e)
	if from.isValue && !lenient {
		from.eval = func(s *Scope) (record.Value, error) {
			if s.record.Value.IsNull() {
				return record.Value{}, at.blame(ErrTombstone)
			}
			return s.record.Value, nil
		}
	}
	n := node{typed: func(t *typing) *record.Schema {
		key.typed(t)
		return t.member(at, from.typed(t), key.constant, lenient)
	}}
	if key.constant == nil || typeOf(*key.constant) != stringType {
		n.eval = func(s *Scope) (record.Value, error) {
			v, k, err := s.evalBoth(from, key)
			if err != nil {
				return v, err
			}
			return at.result(s.member(v, k, lenient))
		}
		return c.fold(n, from, key)
	}
	// A stream's records mostly have a field in one place, so it is looked for where it last was.
	var last atomic.Int32
	name := key.constant.Text()
	n.eval = func(s *Scope) (record.Value, error) {
		v, err := from.eval(s)
		if err != nil {
			return v, err
		}
		fields := v.Fields()
		if i := int(last.Load()); i < len(fields) && fields[i].Name == name {
			return fields[i].Value, nil
		}
		if i := v.Index(name); i >= 0 {
			last.Store(int32(i))
			return at.result(fields[i].Value, s.spend(i/namesPerStep))
		}
		if !lenient && isStruct(v) {
			return v, at.blame(notInSchema(v, name))
		}
		return at.result(s.member(v, *key.constant, lenient))
	}
	return c.fold(n, from)
}

const namesPerStep = 8

func isStruct(v record.Value) bool {
	return v.Kind() == record.KindObject && v.Schema() != nil && v.Schema().Kind == record.KindObject
}

var errNotInSchema = errors.New("the record's schema has no such field")

func notInSchema(v record.Value, name string) error {
	var names []string
	for _, f := range v.Schema().Fields {
		names = append(names, f.Name)
	}
	return fmt.Errorf("%w%s", errNotInSchema, config.DidYouMean(name, names))
}

func (s *Scope) member(v, key record.Value, lenient bool) (record.Value, error) {
	if v.IsNull() && lenient {
		return record.Value{}, nil
	}
	item, found, err := s.find(v, key)
	switch {
	case err != nil || found || lenient:
		return item, err
	case v.Kind() == record.KindArray:
		return item, errOutOfRange
	case isStruct(v):
		return item, errNotInSchema
	default:
		return item, nil
	}
}

// find returns the item of a list or a map under key.
func (s *Scope) find(v, key record.Value) (_ record.Value, found bool, err error) {
	switch t := typeOf(v); t {
	case mapType:
		return s.lookUp(v, key)
	case nullType:
		return v, false, errIntoNull
	case listType:
	default:
		return v, false, notContainer(t)
	}
	var position float64
	switch t := typeOf(key); t {
	case intType, uintType, doubleType:
		position = floatOf(key)
	default:
		return v, false, fmt.Errorf("a list takes a position, but got %s; to go through its items, use map()", t)
	}
	if position != math.Trunc(position) {
		return v, false, errFraction
	}
	if position < 0 || position >= float64(len(v.Items())) {
		return record.Value{}, false, nil
	}
	return v.Items()[int(position)], true, nil
}

func notContainer(t typeSet) error {
	if t == stringType {
		return errors.New("selects into a string; if it holds JSON, use parseJson() or JsonConverter")
	}
	return fmt.Errorf("selects into %s, which has no fields or items", t)
}

// lookUp returns the value of the map v under key.
func (s *Scope) lookUp(v, key record.Value) (_ record.Value, found bool, err error) {
	if v.Kind() == record.KindObject {
		if t := typeOf(key); t&numberType != 0 && length(v) > 0 {
			return v, false, fmt.Errorf("the map's keys are text, and this one is %s; convert it with string()", t)
		} else if t != stringType {
			return record.Value{}, false, nil
		}
		item, found := v.Get(key.Text())
		return item, found, s.spend(length(v) * (1 + weight(key)) / namesPerStep)
	}
	i, err := s.search(v, key)
	if err != nil || i < 0 {
		return record.Value{}, false, err
	}
	return v.Items()[2*i+1], true, nil
}

func (t *typing) member(at *site, from *record.Schema, key *record.Value, lenient bool) *record.Schema {
	switch types := typesOf(from); {
	case from == nil:
		return nil
	case lenient && (from == never || from == onlyNull):
		return onlyNull
	case from == never:
		return never
	case types == nullType:
		return t.fail(at, errIntoNull)
	case types&(listType|mapType) == 0:
		return t.fail(at, notContainer(types))
	case from.Kind != record.KindObject || key == nil:
		if item := itemsOf(from); lenient || types == mapType {
			return nullable(item, true)
		}
		return from.Elem
	}
	item, found := fieldOf(from, key.Text())
	switch {
	case found && lenient && from.Optional:
		return nullable(item, true)
	case found:
		return item
	case lenient || from.Name == madeName:
		return onlyNull
	default:
		return never
	}
}

// has is the macro. Unlike CEL's, it is false where anything on the way is absent, and takes a['b'] too.
func (c *compiler) has(e ast.Expr, args []ast.Expr) node {
	if _, _, _, ok := accessParts(args[0]); !ok {
		return c.fail(e, errors.New("takes a field, as in has(value.email)"))
	}
	from, key := c.accessOperands(args[0], true)
	return node{
		eval: c.operation(e, []node{from, key}, func(s *Scope, args []record.Value) (record.Value, error) {
			if args[0].IsNull() {
				return record.Bool(false), nil
			}
			_, found, err := s.find(args[0], args[1])
			return record.Bool(found), err
		}),
		typed: func(t *typing) *record.Schema {
			t.unifyAll([]node{from, key})
			return schemaFor(boolType)
		},
	}
}
