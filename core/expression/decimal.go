package expression

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/core/record"
)

// decimal is a whole number, divided by ten to the power of a scale that is not negative.
// The number is small unless that cannot hold it, so that sums of money allocate nothing.
type decimal struct {
	small int64
	large *big.Int
	scale int
}

var (
	errNotNumber   = errors.New("the text is not a number")
	errLongDecimal = fmt.Errorf("a decimal may have at most %d digits", record.MaxDecimalDigits)
)

// decimalOf returns a number, or text that spells one, exactly. A double is what it is written as.
func decimalOf(v record.Value) (decimal, error) {
	var buffer [32]byte
	switch kind := v.Kind(); {
	case typeOf(v) == uintType:
		return parseDecimal(record.TextOf(strconv.AppendUint(buffer[:0], uint64(v.Int()), 10)))
	case kind.IsInt():
		return decimal{small: v.Int()}, nil
	case kind == record.KindObject: // Debezium's VariableScaleDecimal
		scale, _ := v.Get("scale")
		unscaled, _ := v.Get("value")
		if !scale.Kind().IsInt() {
			return decimal{}, errNotNumber
		}
		text, err := record.AppendDecimal(nil, unscaled.Bytes(), int(scale.Int()))
		if err != nil {
			return decimal{}, err
		}
		return parseDecimal(string(text))
	case !kind.IsFloat():
		text, err := v.Numeral()
		if err != nil {
			return decimal{}, err
		}
		return parseDecimal(text)
	case v.Literal() != "":
		return parseDecimal(v.Literal())
	case !isFinite(v):
		return decimal{}, errors.New("NaN and infinity are no decimals")
	default:
		return parseDecimal(record.TextOf(strconv.AppendFloat(buffer[:0], v.Float(), 'g', -1, floatBits(v))))
	}
}

func floatBits(v record.Value) int {
	if v.Kind() == record.KindFloat32 {
		return 32
	}
	return 64
}

func parseDecimal(text string) (d decimal, err error) {
	exponent := 0
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if exponent, err = strconv.Atoi(text[i+1:]); err != nil {
			return d, errNotNumber
		}
		text = text[:i]
	}
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	count := len(whole) + len(fraction)
	if count > record.MaxDecimalDigits || exponent > record.MaxDecimalDigits || exponent < -record.MaxDecimalDigits {
		return d, errLongDecimal
	}
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			d.small = d.small*10 + int64(digit)
		} else if i != len(whole) {
			return d, errNotNumber
		}
	}
	if count == 0 {
		return d, errNotNumber
	}
	if count > smallDigits {
		d.large, _ = new(big.Int).SetString(string(append([]byte(whole), fraction...)), 10)
	}
	if negative {
		d = decimal{}.minus(d)
	}
	d.scale = len(fraction) - exponent
	return d.padded(0), nil
}

// smallDigits is how many digits an int64 always holds.
const smallDigits = 18

func (d decimal) big() *big.Int {
	if d.large != nil {
		return d.large
	}
	return big.NewInt(d.small)
}

func (d decimal) sign() int {
	if d.large != nil {
		return d.large.Sign()
	}
	return cmp.Compare(d.small, 0)
}

// weight is what a calculation with d costs.
func (d decimal) weight() int {
	if d.large == nil {
		return 1 + d.scale
	}
	return 16 + d.scale + d.large.BitLen()/4
}

func powerOfTen(n int) decimal {
	if n > smallDigits {
		return decimal{large: new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)}
	}
	power := int64(1)
	for range n {
		power *= 10
	}
	return decimal{small: power}
}

// combine applies op to the whole numbers of d and e, and gives the result a scale. Division cuts off.
func (d decimal) combine(op byte, e decimal, scale int) decimal {
	if d.large == nil && e.large == nil {
		if n, err := calculateInts(op, d.small, e.small); err == nil {
			return decimal{small: n, scale: scale}
		}
	}
	n := new(big.Int)
	switch op {
	case '+':
		n.Add(d.big(), e.big())
	case '-':
		n.Sub(d.big(), e.big())
	case '*':
		n.Mul(d.big(), e.big())
	default:
		n.Quo(d.big(), e.big())
	}
	return decimal{large: n, scale: scale}
}

// padded returns d with more decimal places, or as it is if it has as many.
func (d decimal) padded(scale int) decimal {
	if scale <= d.scale {
		return d
	}
	return d.combine('*', powerOfTen(scale-d.scale), scale)
}

func (d decimal) sum(op byte, e decimal) decimal {
	scale := max(d.scale, e.scale)
	return d.padded(scale).combine(op, e.padded(scale), scale)
}

func (d decimal) minus(e decimal) decimal { return d.sum('-', e) }

// truncated returns d with exactly scale decimal places, and without any further digits.
func (d decimal) truncated(scale int) decimal {
	if scale >= d.scale {
		return d.padded(scale)
	}
	return d.combine('/', powerOfTen(d.scale-scale), scale)
}

// rounded is truncated, but a half goes away from zero.
func (d decimal) rounded(scale int) decimal {
	return d.sum('+', decimal{small: 5 * int64(d.sign()), scale: scale + 1}).truncated(scale)
}

// divided returns d/e, rounded to scale places. e is not zero.
func (d decimal) divided(e decimal, scale int) decimal {
	return d.truncated(scale+1+e.scale).combine('/', e, scale+1).rounded(scale)
}

func (d decimal) append(dst []byte) []byte {
	var buffer [24]byte
	digits := strconv.AppendInt(buffer[:0], d.small, 10)
	if d.large != nil {
		digits = []byte(d.large.String())
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := max(len(digits)-d.scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if d.scale > 0 {
		dst = append(dst, '.')
	}
	for range d.scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

func (s *Scope) decimalValue(d decimal) (record.Value, error) {
	text := s.arena.KeepText(d.append(s.arena.Buffer()))
	if len(text) > record.MaxDecimalDigits {
		return record.Value{}, errLongDecimal
	}
	return record.Decimal(text), s.spend(d.weight())
}

func (s *Scope) calculateDecimals(op byte, a, b record.Value) (record.Value, error) {
	x, err := decimalOf(a)
	y, errOther := decimalOf(b)
	switch err = cmp.Or(err, errOther); {
	case err != nil:
		return a, err
	case op == '*':
		return s.decimalValue(x.combine(op, y, x.scale+y.scale))
	default:
		return s.decimalValue(x.sum(op, y))
	}
}

func scaleArgument(v record.Value) (int, error) {
	if v.Int() < 0 || v.Int() >= record.MaxDecimalDigits {
		return 0, fmt.Errorf("a scale must be from 0 to %d", record.MaxDecimalDigits-1)
	}
	return int(v.Int()), nil
}

func toDecimal(s *Scope, args []record.Value) (record.Value, error) {
	d, err := decimalOf(args[0])
	if err == nil && len(args) > 1 {
		var scale int
		scale, err = scaleArgument(args[1])
		d = d.rounded(scale)
	}
	if err != nil {
		return record.Value{}, err
	}
	return s.decimalValue(d)
}

func divide(s *Scope, args []record.Value) (record.Value, error) {
	x, errFirst := decimalOf(args[0])
	y, errSecond := decimalOf(args[1])
	scale, err := scaleArgument(args[2])
	if err = cmp.Or(errFirst, errSecond, err, s.spend(x.weight()+y.weight())); err != nil {
		return record.Value{}, err
	}
	if y.sign() == 0 {
		return record.Value{}, errByZero
	}
	return s.decimalValue(x.divided(y, scale))
}

// scaledByLast types a decimal whose scale is the last of several arguments, or else that of the only one.
func scaledByLast(args []operand) *record.Schema {
	scale := args[0].scale()
	if last := args[len(args)-1].constant; len(args) > 1 {
		scale = noScale
		if last != nil && typeOf(*last) == intType {
			scale, _ = scaleArgument(*last) // the call will fail
		}
	}
	if scale == noScale {
		return unknownScale
	}
	return record.DecimalSchema(scale)
}

func decimalFunctions() []Function {
	return []Function{{
		Signature: "decimal(number|string, int?) decimal",
		Doc: "An exact number, for which `+`, `-`, `*` and comparisons are exact too. " +
			"With a scale, it is rounded to that many places, and a half goes away from zero.",
		Examples: []Example{{`decimal('0.10') + decimal(0.2)`, `0.30`}, {`decimal('2.345', 2)`, `2.35`}},
		call:     toDecimal,
		typed:    scaledByLast,
	}, {
		Signature: "divide(number, number, int) decimal",
		Doc:       "The quotient as a decimal, rounded to the given number of places. A half goes away from zero.",
		Examples:  []Example{{`divide(decimal('10.00'), 3, 2)`, `3.33`}, {`divide(-1, 8, 2)`, `-0.13`}},
		call:      divide,
		typed:     scaledByLast,
	}}
}

func (d decimal) int64() (n int64, fits bool) {
	if d.large != nil {
		return d.large.Int64(), d.large.IsInt64()
	}
	return d.small, true
}
