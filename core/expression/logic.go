package expression

import (
	"errors"

	"cel.dev/cel-go/common/ast"

	"github.com/sluice/sluice/core/record"
)

// condition is a node that must give a boolean.
type condition struct {
	node
	at *site
}

func (c *compiler) condition(e ast.Expr) *condition {
	if c.source.Dialect != CEL && !isScriptCondition(e) {
		c.fail(e, errTruthiness)
	}
	return &condition{c.compile(e), c.site(e)}
}

func (c *condition) test(s *Scope) (bool, error) {
	v, err := c.eval(s)
	if err != nil {
		return false, err
	}
	if v.Kind() != record.KindBool {
		return false, c.at.blame(wrongType(boolType, typeOf(v)))
	}
	return v.Bool(), nil
}

func (t *typing) conditions(all ...*condition) *record.Schema {
	for _, c := range all {
		t.expect(c.at, c.typed(t), boolType)
	}
	return schemaFor(boolType)
}

// logic compiles || if decisive is true, and else &&. In CEL either side decides, even if the other fails.
func (c *compiler) logic(e ast.Expr, decisive bool) node {
	left, right := c.condition(e.AsCall().Args()[0]), c.condition(e.AsCall().Args()[1])
	inOrder := c.source.Dialect != CEL
	return node{
		eval: func(s *Scope) (record.Value, error) {
			first, failed := left.test(s)
			if failed == nil && first == decisive || failed != nil && inOrder {
				return record.Bool(decisive), failed
			}
			if failed != nil {
				if err := s.forgive(failed); err != nil {
					return record.Value{}, err
				}
			}
			second, err := right.test(s)
			if failed != nil && (err != nil || second != decisive) {
				err = failed
			}
			return record.Bool(second), err
		},
		typed: func(t *typing) *record.Schema { return t.conditions(left, right) },
	}
}

func (c *compiler) not(e ast.Expr) node {
	operand := c.condition(e.AsCall().Args()[0])
	return node{
		eval: func(s *Scope) (record.Value, error) {
			holds, err := operand.test(s)
			return record.Bool(!holds), err
		},
		typed: func(t *typing) *record.Schema { return t.conditions(operand) },
	}
}

func (c *compiler) conditional(e ast.Expr) node {
	args := e.AsCall().Args()
	when, then, otherwise := c.condition(args[0]), c.compile(args[1]), c.compile(args[2])
	return node{
		eval: func(s *Scope) (record.Value, error) {
			holds, err := when.test(s)
			switch {
			case err != nil:
				return record.Value{}, err
			case holds:
				return then.eval(s)
			default:
				return otherwise.eval(s)
			}
		},
		typed: func(t *typing) *record.Schema {
			t.conditions(when)
			return oneOf(t.operands(then, otherwise))
		},
	}
}

func (t *typing) operands(nodes ...node) []operand {
	operands := make([]operand, len(nodes))
	for i, n := range nodes {
		operands[i] = operand{n.typed(t), n.constant}
	}
	return operands
}

// oneOf returns the type of a value that may be any of operands. A constant such as 0.5 goes with decimals.
func oneOf(operands []operand) *record.Schema {
	exact, all := false, never
	for _, o := range operands {
		exact = exact || typesOf(o.schema) == decimalType
	}
	for _, o := range operands {
		if exact && typesOf(o.schema) == doubleType && o.scale() != noScale {
			o.schema = record.DecimalSchema(o.scale())
		}
		all = unify(all, o.schema)
	}
	return all
}

func (c *compiler) coalesce(_ ast.Expr, args []ast.Expr) node {
	choices := make([]node, len(args))
	for i, arg := range args {
		choices[i] = c.lenient(arg)
	}
	return node{
		eval: func(s *Scope) (v record.Value, err error) {
			for i := 0; i < len(choices) && v.IsNull() && err == nil; i++ {
				v, err = choices[i].eval(s)
			}
			return v, err
		},
		typed: func(t *typing) *record.Schema {
			operands := t.operands(choices...)
			last := operands[len(operands)-1].schema
			return nullable(oneOf(operands), last == nil || last.Optional)
		},
	}
}

func (c *compiler) try(_ ast.Expr, args []ast.Expr) node {
	attempt, fallback := c.compile(args[0]), constant(record.Value{})
	if len(args) > 1 {
		fallback = c.compile(args[1])
	}
	return node{
		eval: func(s *Scope) (record.Value, error) {
			v, err := attempt.eval(s)
			if err == nil {
				return v, nil
			}
			if err := s.forgive(err); err != nil {
				return v, err
			}
			return fallback.eval(s)
		},
		typed: func(t *typing) *record.Schema {
			t.trying++
			tried := t.operands(attempt)
			t.trying--
			return oneOf(append(tried, t.operands(fallback)...))
		},
	}
}

// failure is the function fail. Its message is never evaluated, since it could hold a record's content.
func (c *compiler) failure(e ast.Expr, args []ast.Expr) node {
	c.compile(args[0])
	err := c.site(e).blame(errors.New("the expression refuses the record"))
	return node{eval: func(*Scope) (record.Value, error) { return record.Value{}, err }, typed: always(never)}
}

func controlFunctions() []Function {
	return []Function{{
		Signature: "has(field) bool",
		Doc: "Whether a field is there, even as a null. " +
			"It is false if anything on the way to it is null or absent.",
		Examples: []Example{{`has({'a': null}.a)`, `true`}, {`has({'a': 1}.b.c)`, `false`}},
		macro:    (*compiler).has,
	}, {
		Signature: "coalesce(any, any...) any",
		Aliases:   []string{"orValue"},
		Doc: "The first argument that is neither null nor absent. " +
			"A field counts as absent if anything on the way to it is.",
		Examples: []Example{{`coalesce({'a': null}.a.b, 'none')`, `"none"`}, {`coalesce(['x'][1], 'y')`, `"y"`}},
		macro:    (*compiler).coalesce,
	}, {
		Signature: "try(any, any?) any",
		Doc: "The first argument, or if that fails, the second or null. " +
			"It does not catch the end of the record's budget.",
		Examples: []Example{{`try(int('n/a'), -1)`, `-1`}, {`try(1 / 0)`, `null`}},
		macro:    (*compiler).try,
	}, {
		Signature: "fail(string)",
		Doc: "Makes the record a bad one. The error shows the call as it is written, so that it holds " +
			"no content.",
		Examples: []Example{{`1 > 0 ? 'fine' : fail('the total is negative')`, `"fine"`}},
		macro:    (*compiler).failure,
	}}
}
