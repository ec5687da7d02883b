package expression

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/sluice/sluice/core/record"
)

// node is a compiled part of an expression.
type node struct {
	eval  func(*Scope) (record.Value, error)
	typed func(*typing) *record.Schema
	// constant is its value, if that is the same for every record.
	constant *record.Value
	// isValue is set for the variable value.
	isValue bool
}

type compiler struct {
	*tree
	functions map[string]*Function
	locals    []string // the names that macros have bound, by slot
	nodes     int      // how many have been compiled
	reads     [2]bool
	problem   error // the first
}

// fail records a problem, and returns a node that lets compiling go on.
func (c *compiler) fail(e ast.Expr, err error) node {
	if c.problem == nil {
		c.problem = c.site(e).point(err)
	}
	return node{typed: func(*typing) *record.Schema { return never }}
}

func (c *compiler) compile(e ast.Expr) node {
	c.nodes++
	if c.source.Dialect != CEL {
		return c.script(e)
	}
	switch e.Kind() {
	case ast.LiteralKind:
		return literal(e)
	case ast.IdentKind:
		return c.identifier(e, e.AsIdent())
	case ast.SelectKind:
		return c.access(e, false)
	case ast.ListKind:
		return c.list(e)
	case ast.MapKind:
		return c.mapping(e)
	case ast.CallKind:
		return c.operator(e)
	default:
		return c.fail(e, errors.New("there are no message types; write a map, such as {'id': 7}"))
	}
}

func (c *compiler) compileAll(exprs []ast.Expr) []node {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		nodes[i] = c.compile(e)
	}
	return nodes
}

func (c *compiler) operator(e ast.Expr) node {
	switch name, args := e.AsCall().FunctionName(), e.AsCall().Args(); name {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return c.access(e, false)
	case operators.LogicalAnd, operators.LogicalOr:
		return c.logic(e, name == operators.LogicalOr)
	case operators.Conditional:
		return c.conditional(e)
	case operators.LogicalNot:
		return c.not(e)
	case operators.Negate:
		return c.negation(e)
	case operators.In:
		return c.membership(e, c.compile(args[0]), c.compile(args[1]))
	case operators.Equals, operators.NotEquals:
		return c.equality(e, name == operators.Equals)
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		return c.ordering(e, orderings[name], (*Scope).order)
	case operators.Add, operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo:
		return c.arithmetic(e, name[1], c.compile(args[0]), c.compile(args[1]))
	default:
		return c.call(e)
	}
}

func literal(e ast.Expr) node { return constant(scalarOf(e.AsLiteral())) }

func scalarOf(v ref.Val) record.Value {
	switch v := v.(type) {
	case types.Bool:
		return record.Bool(bool(v))
	case types.Int:
		return record.Int64(int64(v))
	case types.Uint:
		return uintValue(uint64(v))
	case types.Double:
		return record.Float64(float64(v))
	case types.String:
		return record.Constant(string(v))
	case types.Bytes:
		return record.Bytes(v)
	default:
		return record.Value{}
	}
}

func constant(v record.Value) node {
	schema := schemaFor(typeOf(v))
	if v.Kind() == record.KindDecimal {
		d, _ := decimalOf(v) // it was made as one
		schema = record.DecimalSchema(d.scale)
	}
	return node{
		eval:     func(*Scope) (record.Value, error) { return v, nil },
		typed:    always(schema),
		constant: &v,
	}
}

func always(s *record.Schema) func(*typing) *record.Schema {
	return func(*typing) *record.Schema { return s }
}

// fold evaluates n once and for all if its operands are constants. If that fails, it is a problem for [Program.Check].
func (c *compiler) fold(n node, operands ...node) node {
	if c.problem != nil || slices.ContainsFunc(operands, func(o node) bool { return o.constant == nil }) {
		return n
	}
	var s Scope
	s.Enter(new(record.Arena), &record.Record{Budget: record.NewBudget(0)})
	v, err := n.eval(&s)
	if failed, ok := errors.AsType[*failure](err); ok {
		n.typed = func(t *typing) *record.Schema { return t.fail(failed.at, failed.err) }
		return n
	}
	folded := constant(v)
	if v.Kind() >= record.KindArray || v.IsNull() {
		folded.typed = n.typed
	}
	return folded
}

// evalAll pushes the values of nodes on the stack, and returns them. The caller pops them.
func (s *Scope) evalAll(nodes []node) ([]record.Value, error) {
	start := len(s.stack)
	for i := range nodes {
		v, err := nodes[i].eval(s)
		if err != nil {
			s.stack = s.stack[:start]
			return nil, err
		}
		s.stack = append(s.stack, v)
	}
	return s.stack[start:], nil
}

func (s *Scope) pop(values []record.Value) { s.stack = s.stack[:len(s.stack)-len(values)] }

// operation returns what evaluates operands in order, and then calls f with their values.
func (c *compiler) operation(e ast.Expr, operands []node, f implementation) func(*Scope) (record.Value, error) {
	at := c.site(e)
	return func(s *Scope) (record.Value, error) {
		args, err := s.evalAll(operands)
		if err != nil {
			return record.Value{}, err
		}
		v, err := f(s, args)
		s.pop(args)
		return at.result(v, err)
	}
}

var errOptionalEntry = errors.New("entries with ? are not supported; a null stays in as a null")

func (c *compiler) list(e ast.Expr) node {
	if len(e.AsList().OptionalIndices()) > 0 {
		return c.fail(e, errOptionalEntry)
	}
	items := c.compileAll(e.AsList().Elements())
	return c.fold(node{
		eval:  c.operation(e, items, (*Scope).newList),
		typed: func(t *typing) *record.Schema { return listOf(t.unifyAll(items)) },
	}, items...)
}

func (t *typing) unifyAll(nodes []node) *record.Schema {
	all := never
	for _, n := range nodes {
		all = unify(all, n.typed(t))
	}
	return all
}

func (s *Scope) newList(items []record.Value) (record.Value, error) {
	own, err := s.values(len(items))
	if err != nil {
		return record.Value{}, err
	}
	return record.Array(append(own, items...)), nil
}

func (c *compiler) mapping(e ast.Expr) node {
	var keys, values, pairs []node
	named := true // whether it is a struct
	for _, item := range e.AsMap().Entries() {
		if item.AsMapEntry().IsOptional() {
			return c.fail(e, errOptionalEntry)
		}
		key, value := c.compile(item.AsMapEntry().Key()), c.compile(item.AsMapEntry().Value())
		keys, values, pairs = append(keys, key), append(values, value), append(pairs, key, value)
		named = named && key.constant != nil && typeOf(*key.constant) == stringType
	}
	typed := func(t *typing) *record.Schema {
		if !named {
			return mapOf(t.unifyAll(keys), t.unifyAll(values))
		}
		fields := make([]record.SchemaField, len(keys))
		for i, key := range keys {
			fields[i] = record.SchemaField{Name: key.constant.Text(), Schema: values[i].typed(t)}
		}
		return structOf(fields)
	}
	return c.fold(node{eval: c.operation(e, pairs, (*Scope).newMap), typed: typed}, pairs...)
}

var errRepeatedKey = errors.New("has the same key twice")

// newMap returns a map from alternating keys and values.
func (s *Scope) newMap(pairs []record.Value) (record.Value, error) {
	var keyTypes typeSet
	steps := len(pairs) * stepsPerValue
	for i := 0; i < len(pairs); i += 2 {
		keyTypes, steps = keyTypes|typeOf(pairs[i]), steps+weight(pairs[i])
	}
	if err := s.spend(steps); err != nil {
		return record.Value{}, err
	}
	if allowed := boolType | intType | uintType | stringType; !keyTypes.within(allowed) {
		return record.Value{}, fmt.Errorf("a key must be %s, but one is %s", allowed, keyTypes&^allowed)
	}
	if keyTypes.within(stringType) {
		fields := s.arena.Fields(len(pairs) / 2)
		for i := 0; i < len(pairs); i += 2 {
			fields = append(fields, record.Field{Name: pairs[i].Text(), Value: pairs[i+1]})
		}
		if s.arena.Repeated(fields) >= 0 {
			return record.Value{}, errRepeatedKey
		}
		return record.Object(fields), nil
	}
	own := append(s.arena.Values(len(pairs)), pairs...)
	for i := 0; i < len(own); i += 2 {
		if earlier, err := s.position(record.Map(own[:i]), own[i]); earlier >= 0 || err != nil {
			return record.Value{}, cmp.Or(err, errRepeatedKey)
		}
	}
	return record.Map(own), nil
}

// evalBoth returns more than registers hold, so the commonest operators do the same in line.
func (s *Scope) evalBoth(left, right node) (a, b record.Value, err error) {
	if a, err = left.eval(s); err != nil {
		return a, b, err
	}
	if right.constant != nil {
		return a, *right.constant, nil
	}
	b, err = right.eval(s)
	return a, b, err
}
